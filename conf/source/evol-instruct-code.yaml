# yaml-language-server: $schema=../schema/source.json
description: Left out of the general pool when it was fetched, as its card had turned non-commercial. No corpus lists it.
title: Evol-Instruct-Code-80k
license: CC-BY-NC-SA-4.0
match: [Evol-Instruct-Code-80k]

# yaml-language-server: $schema=../schema/source.json
description: Web text. The documents of Know Your Sources name no licence for it.
title: DCLM-RefinedWeb

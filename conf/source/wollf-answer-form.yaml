# yaml-language-server: $schema=../schema/source.json
description: Requests for one C function, answered by wollf-v7sr. An answer was kept if it includes a header and compiles alone.
title: wollf-answer-form
creator: wolffe-lang
license: CC-BY-4.0
own: true
generated_by: [wollf-v7sr]

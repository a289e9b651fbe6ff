# yaml-language-server: $schema=../schema/source.json
description: JavaScript tasks made for wollf, each of which passes its own cases under node.
title: wollf-node-js
creator: wolffe-lang
license: Apache-2.0
own: true
generated_by: [qwen3.6-35b-a3b]
params: {node: v26.7.0}

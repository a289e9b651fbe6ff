# yaml-language-server: $schema=../schema/source.json
description: A teacher of the wolf leg, and the writer of wollf-node-js.
title: Qwen3.6-35B-A3B
creator: Qwen
type: model
license: Apache-2.0
params: {quantisation: Q6_K_L}

# yaml-language-server: $schema=../schema/source.json
description: A teacher of the wolf leg, served as qwen3-coder:30b.
title: Qwen3-Coder-30B-A3B-Instruct
creator: Qwen
type: model
license: Apache-2.0

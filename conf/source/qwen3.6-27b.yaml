# yaml-language-server: $schema=../schema/source.json
description: The base of the wollf models, and the writer of the self-replay answers.
title: Qwen3.6-27B
creator: Qwen
url: https://huggingface.co/Qwen/Qwen3.6-27B
type: model
license: Apache-2.0
notice: Copyright 2026 Alibaba Cloud
revision: 6a9e13bd6fc8f0983b9b99948120bc37f49c13e9

# yaml-language-server: $schema=../schema/source.json
description: A base model whose licence was audited on 2026-09-15. The datasheet ties no run to it.
title: gemma-4-31B-it
creator: Google
url: https://huggingface.co/google/gemma-4-31B-it
type: model
license: Apache-2.0
revision: 842da3794eaa0b77d5f08bae87a17459d91ff475

# yaml-language-server: $schema=../schema/source.json
description: General coding problems and solutions. Its card refers users to OpenAI's usage policy.
title: Magicoder-OSS-Instruct-75K
creator: ise-uiuc
url: https://huggingface.co/datasets/ise-uiuc/Magicoder-OSS-Instruct-75K
license: MIT
match: [ise-uiuc/Magicoder-OSS-Instruct-75K, Magicoder-OSS-Instruct-75K, magicoder-oss-instruct]
generated_by: [gpt-3.5-turbo-1106]

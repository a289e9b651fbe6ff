# yaml-language-server: $schema=../schema/source.json
description: Synthetic questions and answers about code, from Glaive's own platform.
title: glaive-code-assistant
creator: Glaive AI
url: https://huggingface.co/datasets/glaiveai/glaive-code-assistant
license: Apache-2.0
match: [glaiveai/glaive-code-assistant, glaive-code-assistant]

# yaml-language-server: $schema=../schema/source.json
description: A second base model. Its revision is the one seen at the licence audit of 2026-09-15.
title: Qwen3.8-27B
creator: Qwen
url: https://huggingface.co/Qwen/Qwen3.8-27B
type: model
license: Apache-2.0
revision: 1d4bf0f2ff6012fd82039f2fa52739d0dd7c60c0
captured: afterwards

# yaml-language-server: $schema=../schema/source.json
description: The model behind Magicoder's rows. The datasheet names no licence for it, only OpenAI's usage policy.
title: gpt-3.5-turbo-1106
creator: OpenAI
type: model

# yaml-language-server: $schema=../schema/policy.json
description: No release may hold a Magicoder row, because gpt-3.5-turbo wrote them and OpenAI's usage policy may apply.
forbid_sources: [magicoder]

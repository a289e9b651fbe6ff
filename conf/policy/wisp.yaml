# yaml-language-server: $schema=../schema/policy.json
description: The shards' fill-in-the-middle chunks are well formed, and occur at the configured rate.
validators: [fill_in_the_middle]

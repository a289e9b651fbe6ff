# yaml-language-server: $schema=../schema/policy.json
description: The strategy half is what the seeded token budget selects from its candidates.
validators: [token_budget]

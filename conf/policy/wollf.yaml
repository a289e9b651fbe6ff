# yaml-language-server: $schema=../schema/policy.json
description: Every row is one question and its answer, and no conversation appears twice.
validators: [answer_form]

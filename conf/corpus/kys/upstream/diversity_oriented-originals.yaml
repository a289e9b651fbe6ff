# yaml-language-server: $schema=../../../schema/corpus.json
defaults:
  - /layout@rows: kys
description: Each document that the diversity_oriented arm rewrote, once and as it was.
sources: [dclm-refinedweb]
expect: {rows: 5867876, tokens: 9728111104}

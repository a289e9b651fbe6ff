# yaml-language-server: $schema=../../../schema/corpus.json
defaults:
  - /layout@rows: kys
description: Each document that the disagreement_aware arm rewrote, once and as it was.
sources: [dclm-refinedweb]
expect: {rows: 5592424, tokens: 9647286028}

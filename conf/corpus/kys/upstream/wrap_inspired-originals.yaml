# yaml-language-server: $schema=../../../schema/corpus.json
defaults:
  - /layout@rows: kys
description: Each document that the wrap_inspired arm rewrote, once and as it was.
sources: [dclm-refinedweb]
expect: {rows: 10573523, tokens: 9520542699}

# yaml-language-server: $schema=../../../schema/corpus.json
defaults:
  - /layout@rows: kys
description: Each document that the rewire_inspired arm rewrote, once and as it was.
sources: [dclm-refinedweb]
expect: {rows: 8445785, tokens: 10899228624}

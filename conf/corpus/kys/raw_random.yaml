# yaml-language-server: $schema=../../schema/corpus.json
defaults:
  - /template/kys@_here_
description: The shared anchor, and original text sampled from the uniform draw that the WRAP-Inspired arm rewrote.
expect: {rows: 9674689, tokens: 10000003751}
params:
  setting: raw_random
  counterpart: wrap_inspired
  strategy: {documents: 5554525, tokens: 5000001419}

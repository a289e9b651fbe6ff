# yaml-language-server: $schema=../../schema/corpus.json
defaults:
  - /template/kys@_here_
description: The shared anchor, and original text sampled from what the Disagreement-Aware arm rewrote.
expect: {rows: 7018928, tokens: 10000005069}
params:
  setting: raw_disagreement_aware
  counterpart: disagreement_aware
  strategy: {documents: 2898764, tokens: 5000002737}

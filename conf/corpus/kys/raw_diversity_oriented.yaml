# yaml-language-server: $schema=../../schema/corpus.json
defaults:
  - /template/kys@_here_
description: The shared anchor, and original text sampled from what the Diversity-Oriented arm rewrote.
expect: {rows: 7138615, tokens: 10000002885}
params:
  setting: raw_diversity_oriented
  counterpart: diversity_oriented
  strategy: {documents: 3018451, tokens: 5000000553}

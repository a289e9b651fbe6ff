# yaml-language-server: $schema=../../schema/corpus.json
defaults:
  - /template/kys@_here_
description: The shared anchor, and original text sampled from the documents whose rewrites passed REWIRE's filter.
expect: {rows: 7993150, tokens: 10000003131}
params:
  setting: raw_rewire_inspired
  counterpart: rewire_inspired
  strategy: {documents: 3872986, tokens: 5000000799}
limitations:
  chosen-after-rewriting: Which documents are present depends on how their rewrites fared in a filter.

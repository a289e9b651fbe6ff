# yaml-language-server: $schema=../../../schema/corpus.json
defaults:
  - /layout@rows: kys
description: The original documents that every arm shares.
sources: [dclm-refinedweb]
expect: {rows: 4120164, tokens: 5000002332}

# yaml-language-server: $schema=../schema/corpus.json
defaults:
  - /template/wollf@_here_
description: v4 and 134 more wolf rows, each verified three ways.
parent: v4
files: [rft-v1/wollf-mixed.jsonl]
expect: {sha256: 84fc81295ee68a1514ba92eb0f6106ff3e6f035e857407240b186ce586a6de39, rows: 5294}
sources: {wolffe-lang: 2714, magicoder: 1018, glaive: 925, codealpaca: 372, wollf-node-js: 265}
# Nothing is published about the order.
change: {kept: 5160, added: 134}
claims:
  - {where: {leg: general}, same_as: v4}

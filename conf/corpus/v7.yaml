# yaml-language-server: $schema=../schema/corpus.json
defaults:
  - /template/wollf@_here_
description: v6 with its general leg rebuilt from the pool. The first version without Magicoder.
parent: v6
labels: [proposed, untrained]
files: [corpus-v7/wollf-mixed.jsonl]
expect: {sha256: b5ef6256e95621d04849b34a25b2dc161090c047521fdecf691427ef45e7765c, rows: 5029}
sources: {wolffe-lang: 2452, glaive: {}, codealpaca: {}, wollf-node-js: {}}
# 194 rows were repaired, 77 had their guessed language corrected, and some were marked for a missing header (20 in one
# passage of the datasheet, 12 in another). How these overlap is not published, nor whether the other general rows
# kept their bytes.
change: {reformatted: null, edited: null, removed: 1141, added: 1141, order: kept}
claims:
  - {where: {leg: wolf}, same_as: v6}
params:
  verified_with: {gcc: 16.2.1, node: v26.8.1, python: 3.14.6}
tallies:
  removed rows: {total: 1141, parts: {magicoder: 1017, do not parse or compile: 124}}
  repaired rows: {total: 194, parts: {fence added: 192, include added: 2}}

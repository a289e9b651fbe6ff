# yaml-language-server: $schema=../schema/corpus.json
defaults:
  - /template/wollf@_here_
description: v7 with 328 general rows giving way, in place, to verified answers by the base model itself.
parent: v7
labels: [candidate]
files: [corpus-v7-sr36/wollf-mixed.jsonl]
expect: {sha256: 59fe5ddaa2bb3b9e0db87eb934fbbc3b618d8ec5cc521d937a8dd3516453eefe, rows: 5029}
# The counts are those published for v7-sr36-form, less the rows that it appends.
sources:
  wolffe-lang: {rows: 2452}
  glaive: {rows: 1869, changes: 158 answers were replaced with the base model's.}
  codealpaca: {rows: 444, changes: 140 answers were replaced with the base model's.}
  wollf-node-js: {rows: 264, changes: 30 answers were replaced with the base model's.}
generated_by: [qwen3.6-27b]
# A replaced row has a new answer and a new id, so it pairs with nothing: one removed, one added.
change: {kept: 4701, removed: 328, added: 328, order: kept}
claims:
  - {where: {leg: wolf}, same_as: v7}
params:
  built: "2026-09-22"
  builder: self_replay.py
tallies:
  answers that passed the gate:
    total: 334
    parts: {same prompt: 164, refilled slot: 153, restored prompt: 11, already present: 5, near a benchmark item: 1}
  replaced rows by source: {total: 328, parts: {glaive: 158, codealpaca: 140, wollf-node-js: 30}}
  # Wrong as published: the parts come to 329. It stays, so that `registry check --only tallies` finds it.
  replaced rows by verifier level:
    total: 328
    parts: {python exec: 215, javascript exec: 64, javascript tests: 30, c exec: 19, c compile: 1}

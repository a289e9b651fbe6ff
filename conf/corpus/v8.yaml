# yaml-language-server: $schema=../schema/corpus.json
defaults:
  - /template/wollf@_here_
description: The corpus of record without 24 near-twins of held-out items, then 531 rebuilt diagnose rows.
parent: v7-sr36-form
files: [corpus-v8/wollf-mixed.jsonl]
expect: {sha256: c7785647754af7ec75f0f848c73dc1cbe822d997759374bb2c49b548ed8da010, rows: 5697}
sources: {wolffe-lang: 2959, glaive: 1869, codealpaca: 444, wollf-node-js: 264, wollf-answer-form: 161}
# Private, because naming a removed row would give away the held-out item that it solves.
change: {kept: 5166, removed: 24, added: 531, order: kept, private: true}
claims:
  - {where: {leg: general}, same_as: v7-sr36-form}
params:
  built: "2026-10-12"
  builder: diagnose_mutants.py
  options: [--hold-out-qualified, --require-valid-seed]
  seed: 20261008
  seed_programs: 2096
  candidates: 12229
  toolchains: [wolf 0.2.13 with lupin 0.1.36, wolf 0.2.25 with lupin 0.1.48]
tallies:
  removed rows by held-out item: {total: 24, parts: {wh-004: 19, wh-003: 2, wh-009: 2, wh-104: 1}}
  new rows: {total: 531, parts: {rejections: 336, running: 179, traps: 16}}
  running programs: {total: 179, parts: {mutants: 114, twins: 65}}
dropped:
  held-out-wolf-rows: Those 24 rows are the ones removed here.

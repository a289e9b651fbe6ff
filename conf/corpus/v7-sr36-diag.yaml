# yaml-language-server: $schema=../schema/corpus.json
defaults:
  - /template/wollf@_here_
description: v7-sr36-form, then 553 diagnose rows made by mutating wolf programs and recording the toolchain's verdict.
parent: v7-sr36-form
files: [corpus-v7-sr36-diag/wollf-mixed.jsonl]
expect: {sha256: 5db8f33c6981a705ba6301720cbfad1b5706be20d474acc5131172f8be7fdc85, rows: 5743}
sources: {wolffe-lang: 3005, glaive: 1869, codealpaca: 444, wollf-node-js: 264, wollf-answer-form: 161}
change: {kept: 5190, added: 553, order: kept}
claims:
  - {starts_with: v7-sr36-form}
  - {where: {leg: general}, same_as: v7-sr36-form}
params:
  built: "2026-10-09"
  builder: diagnose_mutants.py
  seed: 20261008
  seed_programs: 2117
  candidates: 12369
  toolchains: [wolf 0.2.13 with lupin 0.1.36, wolf 0.2.25 with lupin 0.1.48]
tallies:
  new rows: {total: 553, parts: {rejections: 358, running: 175, traps: 20}}
  running programs: {total: 175, parts: {mutants: 110, twins: 65}}

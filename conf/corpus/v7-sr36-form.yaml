# yaml-language-server: $schema=../schema/corpus.json
defaults:
  - /template/wollf@_here_
description: v7-sr36, then 161 rows that answer a request for a C function with code that compiles alone.
parent: v7-sr36
labels: [corpus of record]
files: [corpus-v7-sr36-form/wollf-mixed.jsonl]
expect: {sha256: bb542fdf98682648821940d2892a977ec00a1023ba66d877a349725aa92435a3, rows: 5190, bytes: 14054390}
sources: {wolffe-lang: 2452, glaive: 1869, codealpaca: 444, wollf-node-js: 264, wollf-answer-form: 161}
change: {kept: 5029, added: 161, order: kept}
claims:
  - {starts_with: v7-sr36}
  - {where: {leg: wolf}, same_as: v7-sr36}
params:
  built: "2026-09-24"
tallies:
  wolf rows by teacher: {total: 2452, parts: {qwen3-coder-30b: 1100, qwen3.6-35b-a3b: 1025, glm-4.7-flash: 327}}
  prompts asked: {total: 167, parts: {appended: 161, near a held-out item: 1, never compiled: 5}}
  kept answers by sample: {total: 162, parts: {first: 157, second: 4, third: 1}}
  new rows by prompt form: {total: 161, parts: {A: 142, B: 19}}
  rows that solve a held-out item: {total: 45, parts: {wolf: 24, general on live items: 14, general on replaced items: 7}}
  # Wrong as published: the parts come to 2,288. It stays, so that `registry check --only tallies` finds it.
  standalone re-check: {total: 2289, parts: {ok: 2276, header not found: 12}}
limitations:
  held-out-wolf-rows: 24 wolf rows solve a held-out item in other words, which text matching does not detect.
  held-out-general-rows: 21 general rows solve a present or former held-out item in other words.

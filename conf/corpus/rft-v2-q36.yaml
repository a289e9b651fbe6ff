# yaml-language-server: $schema=../schema/corpus.json
defaults:
  - /template/wollf@_here_
description: v7 with the base model's own answer in 56 general rows, then 757 wolf rows verified where they were generated.
parent: v7
labels: [untrained]
files: [rft-v2-q36/wollf-mixed.jsonl]
expect: {sha256: b840e289fa2d66061992fd5da4309e215756abbff1bff61d92dd2eafab09d564, rows: 5786}
sources: {wolffe-lang: 3209, glaive: {}, codealpaca: {}, wollf-node-js: {}}
generated_by: [qwen3.6-27b]
# Whether the 56 re-answered rows kept their ids is not published. If so, 56 are edited and 757 added; if not, 56 are
# removed and 813 added. Nor is it said that the other rows kept their bytes.
change: {reformatted: null, edited: null, removed: null, added: null, order: kept}
params:
  built: "2026-09-22"
  toolchains: [wolf 0.2.15 with lupin 0.1.37]
tallies:
  rows: {total: 5786, parts: {in v7's places: 5029, appended: 757}}
  appended rows:
    total: 757
    parts: {cand-diagnose: 570, witness-diagnose: 103, book-predict: 17, witness-trap: 40, book-exercise: 20, witness-fail: 7}
  general rows as planned: {total: 2577, parts: {tests: 264, exec: 1784, carry: 529}}
  general rows by answer: {total: 2577, parts: {the base model's: 56, upstream: 2521}}
  re-answered rows: {total: 56, parts: {python exec: 42, javascript tests: 7, c exec: 6, c compile: 1}}

# yaml-language-server: $schema=../schema/corpus.json
defaults:
  - /template/wollf@_here_
description: v7-sr36 with 28 Python rows giving way, in place, to C answers by the base model that include their headers.
parent: v7-sr36
labels: [proposed, untrained]
files: [corpus-v7-sr36-inc/wollf-mixed.jsonl]
expect: {sha256: 701c7501b97658a039f1cb1998e86cf1c441d3b25d29f9f9a4ec12773508b461, rows: 5029}
# The sources of the 28 displaced rows are not published.
sources: {wolffe-lang: 2452, glaive: {}, codealpaca: {}, wollf-node-js: 264}
generated_by: [qwen3.6-27b]
# The new rows have other prompts and other ids, so they pair with nothing.
change: {kept: 5001, removed: 28, added: 28, order: kept}
claims:
  - {where: {leg: wolf}, same_as: v7-sr36}
params:
  built: "2026-09-24"
  builder: include_dose.py
tallies:
  new rows by source: {total: 28, parts: {codealpaca: 25, glaive: 3}}
  new rows by verifier level: {total: 28, parts: {exec: 21, compile: 7}}
  new rows by temperature: {total: 28, parts: {greedy: 27, sampled at 0.6: 1}}
  standalone re-check: {total: 2129, parts: {ok: 2117, header not found: 12}}

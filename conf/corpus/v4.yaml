# yaml-language-server: $schema=../schema/corpus.json
defaults:
  - /template/wollf@_here_
description: v2 with 265 general rows exchanged for JavaScript rows that node verified, and the mix interleaved afresh.
parent: v2
files: [wollf-v4/wollf-mixed.jsonl]
expect: {sha256: dfaef2e910710c6798a40758c40d7be8d4f96c18bac38fb9b1c00596f1fd5255, rows: 5160}
sources: {wolffe-lang: 2580, magicoder: 1018, glaive: 925, codealpaca: 372, wollf-node-js: 265}
change: {kept: 4895, removed: 265, added: 265, order: changed}
claims:
  - {where: {leg: wolf}, same_as: v2}
tallies:
  legs: {total: 5160, parts: {wolf: 2580, general: 2580}}
  general rows by guessed language:
    total: 2580
    parts: {python: 1486, unknown: 395, javascript: 322, c: 226, java: 58, rust: 50, sql: 25, cpp: 18}
  rows by held-out leg:
    total: 5160
    parts: {wolf program: 2263, wolf diagnose: 317, python: 1486, c: 226, javascript: 322, none: 546}
  wolf prompts by what they show:
    total: 2580
    parts: {verbatim excerpt: 1157, other program or clause: 715, polyglot snippet: 53, prose: 655}

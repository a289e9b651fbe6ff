# yaml-language-server: $schema=../schema/corpus.json
defaults:
  - /template/wollf@_here_
description: v4 less 131 rows that the audit found wanting, most of them wolf rows that had stopped verifying.
parent: v4
labels: [proposed, untrained]
files: [corpus-v6/wollf-mixed.jsonl]
expect: {sha256: 12d477f4e2dd0de1d3bfe81262dbed0dfa4184ba92202a856dced72683066c18, rows: 5029}
sources: {wolffe-lang: 2452, magicoder: 1017, glaive: {}, codealpaca: {}, wollf-node-js: {}}
change: {removed: 131, order: kept}
claims:
  - {subset_of: v4}
tallies:
  wolf prompts by what they show:
    total: 2452
    parts: {verbatim excerpt: 1093, other program or clause: 689, polyglot snippet: 32, prose: 638}
dropped:
  stale-wolf-rows: The rows that fail under the newer toolchain are removed here.

# yaml-language-server: $schema=../../schema/run.json
defaults:
  - /template/wisp-run@_here_
description: The second Wisp run, on the same shards with their fill-in-the-middle undone.
# It reads run 1's shards, and the corrected script rebuilt none of them, so it drops none of their limitations.
tokens: 4999872512
params:
  fill_in_the_middle: false
  normalised_tokens: {train: 4992043184, val: 19949502}
artifacts:
  config: {path: config/run2_no_fim.json, sha256: 5692f15944dcef9a8a64a96ea5b5888b39024de321c2bb9a302f1c522bc3ea12}
limitations:
  normalised-text: Run 2's text is rebuilt from the sentinels in run 1's shards, and may differ from the original examples.
publish:
  title: Wisp, run 2
  documents: [cards/wisp/run2.md]

# yaml-language-server: $schema=../../schema/run.json
defaults:
  - /template/wisp-run@_here_
description: The first Wisp run, trained on the shards as they were built.
params: {fill_in_the_middle: true, window_tokens: 2051}
artifacts:
  config: {path: config/run1.json, sha256: f1683a7b00bf1b1e93654ebb366fa0072ba6092b0dbad10272e9353196c3532d}
publish:
  title: Wisp, run 1
  documents: [cards/wisp/run1.md]

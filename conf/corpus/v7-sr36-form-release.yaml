# yaml-language-server: $schema=../schema/corpus.json
defaults:
  - /template/wollf@_here_
description: The published copy of v7-sr36-form, with the same bytes. No other version is distributed.
parent: v7-sr36-form
files: [corpus-v7-sr36-form-release/wollf-mixed.jsonl]
expect: {sha256: bb542fdf98682648821940d2892a977ec00a1023ba66d877a349725aa92435a3, rows: 5190, bytes: 14054390}
sources: {wolffe-lang: 2452, glaive: 1869, codealpaca: 444, wollf-node-js: 264, wollf-answer-form: 161}
change: {kept: 5190, order: kept}
claims:
  - {same_as: v7-sr36-form}
artifacts:
  build_report:
    path: corpus-v7-sr36-form-release/build-report.json
    sha256: 6be90881908d8a4aa388926b928941e07eec5c2d7f1bb449ba976ca6f7345b75
params:
  built: "2026-09-30"
  published_scans:
    public_suites: {suites: 12, texts: 13965, exact: 0, near: 0, partial: 7}
    sealed_heldout: {texts: 512, collisions: 0}
publish:
  title: wollf-sft
  license: CC-BY-4.0
  documents: [cards/v7-sr36-form-release.md]

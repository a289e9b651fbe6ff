# yaml-language-server: $schema=../schema/run.json
defaults:
  - /template/wollf-run@_here_
corpus: v7-sr36-form
description: The released model, and the model of record from 2026-09-26.
labels: [model of record]
params:
  gpu: one NVIDIA L40S, 48 GB
publish:
  license: Apache-2.0
  documents: [cards/wollf-v7sf3.md]

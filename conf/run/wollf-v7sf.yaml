# yaml-language-server: $schema=../schema/run.json
defaults:
  - /template/wollf-run@_here_
corpus: v7-sr36-form
params:
  gpu: one NVIDIA L40S, 48 GB

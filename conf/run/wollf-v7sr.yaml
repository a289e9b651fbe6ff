# yaml-language-server: $schema=../schema/run.json
defaults:
  - /template/wollf-run@_here_
corpus: v7-sr36
description: Its answers became the wollf-answer-form rows.
params:
  adapter_sha256_prefix: a9857c71

# yaml-language-server: $schema=../schema/run.json
defaults:
  - /template/wollf-run@_here_
corpus: v2

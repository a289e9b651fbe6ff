# yaml-language-server: $schema=../schema/run.json
defaults:
  - /template/wollf-run@_here_
corpus: v4
# The datasheet uses the suffix q38 for this base.
base: qwen3.8-27b

# What every wollf run shares.
base: qwen3.6-27b
params:
  method: QLoRA
publish:
  creator: wolffe-lang

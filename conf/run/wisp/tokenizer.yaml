# yaml-language-server: $schema=../../schema/run.json
description: The training of Wisp's tokenizer, code32k.
corpus: wisp/tokenizer-sample
files:
  - {path: tokenizer/code32k.json, sha256: 401a28c1f079050c48f6438830ca772d161d897e3cf2f30588d9ddc587dc6081}
artifacts:
  build_log: {path: evidence/tokenizer_build.log, sha256: 7c28f91dc527e0cc37d23c520ba183aef845f948b64ea822f3b3ca17de264467}
limitations:
  tokenizer-rows: No list was kept of the rows that the tokenizer was trained on.
disclosures:
  tokenizer-sampling:
    state: The tokenizer's sample took one document from each source entry in turn, and ignored the token weights of training.
publish:
  answers: {wrote_rows: no}

# What both Wisp runs share.
defaults:
  - /template/wisp@_here_
corpus: wisp/shards
artifacts:
  data_document: {path: DATA.md, sha256: fac5dce1b46f29821e3ed509332922ba395d4f3a1660b2e95929e94393e25ec7}
  model_card_template: {path: MODEL_CARD.md, sha256: ecd9611c82d8a05da30f36ef41b5ec0642ec7a4e6137c20f5951d84a51d55d9f}
disclosures:
  apache-scope:
    state: Apache 2.0 is the licence of Wisp itself, and leaves the terms of its source data and of generated code in force.
publish:
  license: Apache-2.0

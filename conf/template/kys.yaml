# What the four raw-text corpora of Know Your Sources share. Each gives the values that are `???` here.
# The hashes of their files are in manifests/declared/corpus/kys/.
defaults:
  - /layout@rows: kys
  - /recipe/kys@_here_
rows:
  # The column `source` says which half a row is in, not where it came from.
  facets: [source]
sources: [dclm-refinedweb]
expect: {rows: "???", tokens: "???", files: 16}
params:
  setting: ???
  counterpart: ???
  strategy: {documents: "???", tokens: "???"}
  anchor: {documents: 4120164, tokens: 5000002332}
  tokenizer: {name: llama-2, vocabulary: 32000}
  token_budget: {where: {source: strategy}}
claims:
  # No leakage: every text is from the raw pool, and none is a rewrite.
  - {subset_of: kys/upstream/pool, fields: [text]}
  - {disjoint_from: "kys/upstream/${params.counterpart}-rewrites", fields: [text]}
tallies:
  documents by half:
    total: ${expect.rows}
    parts: {anchor: "${params.anchor.documents}", strategy: "${params.strategy.documents}"}
  tokens by half:
    total: ${expect.tokens}
    parts: {anchor: "${params.anchor.tokens}", strategy: "${params.strategy.tokens}"}
code:
  - &script
    path: tools/kys_raw/build_raw_sources.py
    repo: https://github.com/imHuicongZhang/nanotron
    commit: 4f9f968d84268a4427583abe783f34e257842e26
  - {<<: *script, path: tools/kys_raw/assemble_raw_corpus.py}
  - {<<: *script, path: tools/kys_raw/verify_raw_corpus.py}
  - {<<: *script, path: tools/kys_raw/publish_raw_text.py}
artifacts:
  tokenizer_config:
    path: tokenizer/tokenizer_config.json
    sha256: 2bffa41435e22dde97e37b2c5b97e13dbfcd1e41e921f2051bef14623b474fc2
  tokenizer_report:
    path: tokenizer/tokenizer_report.json
    sha256: 4dcd1212911e7acfd59068eab1b96ed8077584fecded75fe0335035d9913c8c1
limitations:
  leakage-sampled: Outside the anchor, the builders compared 200 sampled documents with the pool and with their rewrites.
  same-budget-only: This control matches its rewritten counterpart in token budget, and holds only a sample of its documents.
publish:
  title: Know Your Sources, ${params.setting}
  creator: blab-jhu
  url: https://huggingface.co/datasets/blab-jhu/KYS-Pre-Rewritten
  license: CC-BY-4.0
  documents: ["cards/kys/${params.setting}.md"]
  policy: [kys]

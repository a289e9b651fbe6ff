# How a raw-text corpus of Know Your Sources is made: the shared anchor, and original documents up to a token budget,
# shuffled together into 16 files. A corpus gives `params.setting` and `params.counterpart`.
parent: [kys/upstream/anchor, "${params.token_budget.candidates}"]
files: ["raw_text/${params.setting}/part-*.parquet"]
params:
  token_budget:
    candidates: kys/upstream/${params.counterpart}-originals
    budget: 5000000000
    seed: 42
build:
  - sample:
      tokens: ${params.token_budget.budget}
      seed: ${params.token_budget.seed}
      order: numpy
      only: {from: "${params.token_budget.candidates}"}
    why: The strategy half gets the token budget of its rewritten counterpart.
  - shuffle: {seed: 42, buckets: 16}
  - shard: 16

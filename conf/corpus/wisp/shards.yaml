# yaml-language-server: $schema=../../schema/corpus.json
defaults:
  - /template/wisp@_here_
description: The token shards built for run 1 of the Wisp code model, with fill-in-the-middle already applied.
# The receipt names neither the shards nor their hashes, nor the ids of the end token and the sentinels. The totals
# work out at two bytes a token.
rows:
  tokens:
    dtype: uint16
    tokenizer: {path: tokenizer/code32k.json, sha256: 401a28c1f079050c48f6438830ca772d161d897e3cf2f30588d9ddc587dc6081}
expect:
  files: 52
  bytes: 10056013702
  tokens: 5028006851
  splits: {train: {tokens: 5008000739}, val: {tokens: 20006112}}
sources:
  starcoderdata: {weight: 0.92, tokens: 4607709842, split: train}
  fineweb-edu: {weight: 0.08, tokens: 400290897, split: train}
generated_by: [wisp/tokenizer]
params:
  # The tolerance is this record's own: the receipt's counts give a rate of 0.697.
  fill_in_the_middle: {rate: 0.7, chunk_tokens: 1024, tolerance: 0.005}
  orderings: {psm: 0.5, spm: 0.5}
  train_percent: {implementation_code: 84.997663, markdown: 7.009309, starcoderdata: 92.006972, fineweb_edu: 7.993028}
  quality_gate:
    structural_filters: true
    extension_parsers: false
    path_field: {configured: null, read: path, in_starcoderdata: max_stars_repo_path}
  # Recovered after the build from the tokens alone.
  units:
    train: {all: 7629643, fill_in_the_middle: 5319185}
    val: {all: 27087, fill_in_the_middle: 18870}
    reassembly_groups: 27
    restored_end_tokens: 33
  # Made after the build, for later streaming. It changed neither these shards nor run 1, so it is not under `code`.
  later_correction:
    - {path: scripts/corpus.py, sha256: 05afba561a6258812d2baa802456c29c00d30955bec7f5c46389b90b2dad9e93}
    - {path: scripts/test_corpus_quality.py, sha256: b90f72e30d0eb5040ded59aaf4ae5a7a4a90c8951bbc66fe4fceb0cdd2ba5eed}
  # The audit of these shards also registered a second run on them, which run 1's receipt would otherwise not mention.
  run2:
    config: {path: config/run2_no_fim.json, sha256: 5692f15944dcef9a8a64a96ea5b5888b39024de321c2bb9a302f1c522bc3ea12}
    scheduled_tokens: 4999872512
    normalised_tokens: {train: 4992043184, val: 19949502}
  audited: "2026-07-26T05:38:59Z"
tallies:
  train tokens by source entry:
    total: 5008000739
    parts:
      fineweb-edu sample-10BT: 400290897
      c: 250363883
      go: 451081764
      java: 400525337
      javascript: 650722190
      markdown: 351026251
      python: 1200566506
      rust: 451511705
      shell: 150445965
      sql: 100765073
      typescript: 600701168
code:
  - path: scripts/prepare_data.py
    sha256: 6ebbd49a92de87582c429e2c0a5e2fd22792b7db1cbf44e37651b4eceaef7ff6
    commit: a534de4d542167bdcea8adfda8fbf25d6cd0db44
    blob: 18b7e158ecec3467be28e1b18a5bab72c0ee1c77
  - {path: scripts/corpus.py, sha256: 7180e0d69a543fa2ddcf76ef6fa035a14bab2f7e0dfc8a31413b416ad891886e}
artifacts:
  index: {path: data/shards/index.json, sha256: 862b1a9b7cc6c3c0d31299e21b352e2b736de767a99bf7fa38213d6c60fc0db0}
  build_log:
    path: evidence/run1_corpus_build.log
    sha256: ef5de5c46aac1ff601158b43a3cde481ae6090ea04eefc772c531ff2ac78295e
  integrity_receipt:
    path: config/run1_shard_integrity_receipt.json
    sha256: 5831ecd4a471fbe07e19b212bc3de44bed0b0b6b456083e888f66802937bf471
limitations:
  parsers-inactive: >-
    The build read a path column that the Hub rows lack, so they met the structural filters but neither the Python
    nor the JSON parser.
  licences-unchecked: Nobody checked locally that the shards hold only permissively licensed text.
  rows-not-kept: The raw rows, their order, their metadata and the number rejected were not kept.
  validation-by-source: Tokens by source are known for the training split alone, from a build log that was recovered later.
  revisions-afterwards: The sources' revisions were noted after the build.
  hashed-afterwards: The shards were hashed after the build, so their hashes vouch for the bytes as they were then.
  unit-boundaries: The original boundaries between examples cannot be proven from the shards.
disclosures:
  all-parsed:
    never: All Python and JSON documents in the training data were checked by a parser.
  permissive-only:
    never: The shards were verified to hold only permissively licensed text.
  exact-examples:
    never: Normalising the tokens recovers the original examples and their boundaries exactly.
  fim-per-chunk:
    state: >-
      For run 1, fill-in-the-middle was drawn with probability 0.7 for each tokenized chunk on its own, rather than
      for each source document or training window.

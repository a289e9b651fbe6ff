# `covers` does not flow down the lineage, so the shards and both runs each take it from here.
limitations:
  row-licences:
    statement: The shards keep no licence, attribution or repository path for any row.
    covers: [sources, "licenses:starcoderdata"]
publish:
  policy: [wisp]

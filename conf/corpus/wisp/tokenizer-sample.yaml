# yaml-language-server: $schema=../../schema/corpus.json
description: The documents that Wisp's tokenizer was trained on, taken in turn from each of 11 source entries.
sources: [starcoderdata, fineweb-edu]
params: {documents_requested: 400000, source_entries: 11, strategy: round robin, token_weights_applied: false}

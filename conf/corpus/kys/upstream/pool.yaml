# yaml-language-server: $schema=../../../schema/corpus.json
description: The reservoir sample from which every text was read. A row's position is its `orig_doc_id`.
sources: [dclm-refinedweb]
expect: {rows: 100000000, files: 200}

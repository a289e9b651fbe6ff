# One conversation a row, in wollf's `wollf-sft/1` schema.
id: id
source: [meta.source_dataset, meta.hf_repo]
text: [messages]
facets: [leg]
required: [id, schema, leg, split, messages, meta]

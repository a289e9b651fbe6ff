description: Six sentences to count words in.
files:
  train: data/train.jsonl
  validation: data/validation.jsonl
rows: {id: id, text: text}

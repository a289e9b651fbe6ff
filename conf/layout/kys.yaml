# One web document a row. Its tokens are the Llama 2 tokenizer's, and one more for the end of the document.
id: orig_doc_id
text: [text]
required: [orig_doc_id, text]
tokens:
  tokenizer: {path: tokenizer/tokenizer.json, sha256: 81bb383c6138159665cd350a59fbcb5aa1fe65712cf5ed9b6481bc802cdbd8e5}
  per_document: 1

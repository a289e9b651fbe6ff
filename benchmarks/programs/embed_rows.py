"""Embeds the first rows of a file of chats, in batches of like length, and prints the seconds that this took."""

import json
import sys
import time
from itertools import islice

import numpy
import onnxruntime
from tokenizers import Tokenizer

model, path, rows = sys.argv[1:]
with open(f"{model}/tokenizer.json", encoding="utf-8") as stream:
    tokenizer = Tokenizer.from_str(json.dumps(json.load(stream) | {"padding": None, "truncation": None}))
tokenizer = tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer
session = onnxruntime.InferenceSession(f"{model}/onnx/model.onnx")
began = time.perf_counter()
with open(path, encoding="utf-8") as stream:
    texts = ["\n".join(turn["content"] for turn in json.loads(line)["messages"]) for line in islice(stream, int(rows))]
encoded = sorted((list(one.ids)[:256] for one in tokenizer.encode_batch(texts)), key=len)
for start in range(0, len(encoded), 16):
    batch = encoded[start : start + 16]
    ids = numpy.array([one + [0] * (len(batch[-1]) - len(one)) for one in batch])
    session.run(None, {"input_ids": ids, "attention_mask": numpy.sign(ids), "token_type_ids": ids * 0})
print(time.perf_counter() - began)

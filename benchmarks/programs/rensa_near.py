"""Counts the chat rows of a JSON Lines file that rensa's MinHash and LSH take for near duplicates of earlier ones."""

import json
import sys

from rensa import RMinHash, RMinHashLSH

THRESHOLD, HASHES, BANDS = 0.8, 128, 16

index, hashes, near = RMinHashLSH(THRESHOLD, HASHES, BANDS), [], 0
with open(sys.argv[1], encoding="utf-8") as lines:
    for number, line in enumerate(lines):
        words = " ".join(turn["content"] for turn in json.loads(line)["messages"]).lower().split()
        hashed = RMinHash(HASHES, 1)
        hashed.update([" ".join(words[at : at + 5]) for at in range(len(words) - 4)])
        near += any(hashed.jaccard(hashes[other]) >= THRESHOLD for other in index.query(hashed))
        index.insert(number, hashed)
        hashes.append(hashed)
print(near)

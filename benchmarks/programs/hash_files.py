"""The sha256 of a folder's files' hex digests, on one thread for each core."""

import hashlib
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path


def digest(path):
    with path.open("rb", buffering=0) as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest() + "\n"


files = sorted(path for path in Path(sys.argv[1]).rglob("*") if path.is_file())
with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as threads:
    print(hashlib.sha256("".join(threads.map(digest, files)).encode()).hexdigest())

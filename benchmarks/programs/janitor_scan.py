"""The lines in which lm-eval's Janitor finds a benchmark's 13-gram."""

import json
import sys
from contextlib import redirect_stdout
from importlib.metadata import distribution

# Importing the one module, and not the package, spares it the rest of lm-eval's start-up.
sys.path.append(str(distribution("lm_eval").locate_file("lm_eval/decontamination")))
with redirect_stdout(sys.stderr):
    from janitor import Janitor

janitor, found = Janitor(minimum_slice_length=0), []
with open(sys.argv[1], encoding="utf-8") as items, open(sys.argv[2], encoding="utf-8") as rows:
    for item in items:
        janitor.register_contaminant_python(json.loads(item)["text"])
    for number, row in enumerate(rows, 1):
        text = "\n".join(message["content"] for message in json.loads(row)["messages"])
        if janitor.clean_python(text) != [text]:
            found.append(number)
print(json.dumps(found))

"""One call of the Python API, from a script with no `__main__` guard."""

import json
import sys

import attrs

import registry

method, arguments, options, key = json.loads(sys.argv[1])
result = getattr(registry.Workspace("."), method)(*arguments, **options)
print(json.dumps({key: attrs.asdict(result, recurse=False)[key]} if key else {}))

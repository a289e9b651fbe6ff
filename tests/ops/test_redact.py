"""What enters the release digest is the same wherever it is worked out."""

import os
import subprocess
import sys
from hashlib import sha256

from builder import rows

from registry.context.redact import recordable, redacted


def test_the_digest_does_not_depend_on_the_environment(ws, monkeypatch):
    ws.corpus("v1", rows(range(3)), params={"bucket": "training-data", "api_key": "hunter2"})
    ws.ready("v1")
    digest = ws.api.release("v1").digest
    monkeypatch.setenv("DB_PASSWORD", "training-data")
    assert ws.api.check("v1").digest == digest
    assert redacted({"bucket": "training-data"}, {}) == {"bucket": "<secret>"}


def test_a_folders_hash_does_not_depend_on_the_locale():
    path = "/donn\xe9es/a.bin"
    expected = f"<folder {sha256('/données'.encode()).hexdigest()[:8]}>/a.bin"
    code = f"from registry.context.redact import recordable; print(recordable([{path!a}])[0])"
    ascii_only = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    done = subprocess.run([sys.executable, "-c", code], env=ascii_only, capture_output=True, text=True)
    assert (done.stdout.strip(), recordable([path])[0]) == (expected, expected)

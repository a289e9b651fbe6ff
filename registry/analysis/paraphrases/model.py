"""A sentence-embedding model in ONNX form."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from registry.analysis.overlap.arrays import Array
from registry.model.errors import RegistryError, Unavailable
from registry.rows.tokenizer_file import load_tokenizer
from registry.storage.files import DataFile
from registry.storage.hashing import hash_file

MOST_TOKENS = 256


class Embedder:
    """Each text runs alone and on one thread, so its vector depends neither on other texts nor on `threads`."""

    def __init__(self, name: str, weights: Path, tokenizer: Path, threads: int) -> None:
        self.name, self._threads = name, threads
        self._weights, self._tokenizer = (DataFile(f"{name}/{one.name}", str(one)) for one in (weights, tokenizer))
        self.sha256, self.tokenizer_sha256 = hash_file(self._weights)[0], hash_file(self._tokenizer)[0]

    @cached_property
    def _session(self) -> Any:
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, 4
        # Loaded from its bytes, a model cannot take weights from other files, which its sha256 would not pin.
        content = Path(self._weights.location).read_bytes()
        return onnxruntime.InferenceSession(content, options, ["CPUExecutionProvider"])

    def vectors(self, texts: Sequence[str]) -> Array:
        """One of length 1 for each text: the mean over its first tokens."""
        try:
            tokenizer = load_tokenizer(self._tokenizer, self.tokenizer_sha256, None)
            encoded = tokenizer.encode_batch([text.encode(errors="replace").decode() for text in texts])
            inputs = [one.name for one in self._session.get_inputs()]
            with ThreadPoolExecutor(self._threads) as pool:
                return np.array(list(pool.map(lambda one: self._vector(list(one.ids), inputs), encoded)))
        except Exception as error:  # Neither library has a narrower class for a bad file.
            reason = (
                f"{error.file or 'it'} {error.message}" if isinstance(error, RegistryError) else type(error).__name__
            )
            hint = "It must be a sentence-embedding model in one ONNX file, as sentence-transformers exports them."
            raise Unavailable(f"the model {self.name} cannot be run: {reason}", hint=hint) from None

    def _vector(self, tokens: list[int], inputs: list[str]) -> Array:
        # The last token is the one that marks the end.
        ids = np.array([tokens[:-1][: MOST_TOKENS - 1] + tokens[-1:]], np.int64)
        given = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        output = self._session.run(None, {name: given[name] for name in inputs})[0]
        mean = output.reshape(-1, output.shape[-1]).mean(axis=0)
        unit: Array = mean / np.linalg.norm(mean)
        return unit

"""Finds the model of a benchmark's search for paraphrases, in a folder or on the Hub."""

from importlib.util import find_spec

from registry.analysis.paraphrases.model import Embedder
from registry.context.command import Context
from registry.context.tokenizers import TOKENIZER, folder_from_hub
from registry.model.configs import Benchmark
from registry.model.errors import RegistryError, Unavailable
from registry.model.records.paraphrases import model_label

WEIGHTS = ("onnx/model.onnx", "model.onnx")


def embedder_for(context: Context, benchmark: Benchmark) -> Embedder:
    """`Unavailable` if the model, or the extra that runs it, is not here."""
    if not all(map(find_spec, ("onnxruntime", "tokenizers"))):
        hint = "Install `corpus-registry[semantic]`."
        raise Unavailable("the search for paraphrases needs onnxruntime and tokenizers", hint=hint)
    name, folder = model_label(benchmark), context.data_root / benchmark.paraphrase_model
    if not folder.is_dir():
        try:
            folder = folder_from_hub(benchmark.paraphrase_model, [*WEIGHTS, TOKENIZER]) or folder
        except RegistryError as error:
            raise Unavailable(f"the model {name} is no folder, and {error.message}", hint=error.hint) from None
    weights = next((folder / one for one in WEIGHTS if (folder / one).is_file()), None)
    if weights is None or not (folder / TOKENIZER).is_file():
        hint = "`paraphrase_model` names an ONNX model: on the Hub as owner/name, or a folder under the data root."
        raise Unavailable(f"the model {name} has no {TOKENIZER if weights else WEIGHTS[0]}", hint=hint)
    return Embedder(name, weights, folder / TOKENIZER, context.workers.jobs)

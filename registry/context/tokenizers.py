"""Finds a tokenizer in a folder or on the Hub, and reads its chat templates as `transformers` does."""

import json
import re
from hashlib import sha256
from pathlib import Path
from typing import TYPE_CHECKING, Any

from attrs import evolve

from registry.analysis.chat_template import ChatTemplates, compiled
from registry.analysis.lengths import TokenizerFiles
from registry.model.errors import RegistryError, Unavailable
from registry.model.records.upstream import Address
from registry.model.subject import Subject
from registry.storage import hub_client
from registry.storage.files import DataFile
from registry.storage.hashing import blocks, hash_file
from registry.storage.reader import retried

if TYPE_CHECKING:
    from registry.context.command import Context

__all__ = ["TOKENIZER", "TokenizerFiles", "find_tokenizer", "folder_from_hub", "tokenizer_of"]

TOKENIZER, CONFIG, MODEL_CONFIG = "tokenizer.json", "tokenizer_config.json", "config.json"
TOKEN_MAP, DEFAULT_TEMPLATE = "special_tokens_map.json", "chat_template.jinja"
_TEMPLATE_FILES = {"default": DEFAULT_TEMPLATE, "tool_use": "additional_chat_templates/tool_use.jinja"}
_FILES = (TOKENIZER, CONFIG, MODEL_CONFIG, TOKEN_MAP, *_TEMPLATE_FILES.values())
_HUB_NAME = re.compile(r"(?P<repo>\w[\w.-]*(/\w[\w.-]*)?)(?<!\.json)(@(?P<revision>.+))?")


def find_tokenizer(name: str, root: Path = Path()) -> TokenizerFiles:
    """`name` is a folder or a `tokenizer.json`, from `root`; or else a model on the Hub, as `owner/name[@revision]`."""
    path = root / name
    if path.exists():
        return _read(name, path / TOKENIZER if path.is_dir() else path)
    try:
        folder = folder_from_hub(name, list(_FILES))
    except RegistryError as error:
        raise Unavailable(f"is no file or folder, and {error.message}", name, hint=error.hint) from None
    if folder is None:
        hint = "Name a folder that holds a tokenizer.json, that file, or a model on the Hub as owner/name."
        raise Unavailable("no tokenizer is there", name, hint=hint)
    found, repo = _read(name, folder / TOKENIZER), name.partition("@")[0]
    return evolve(found, origin=DataFile(found.file.path, f"hf://{repo}@{folder.name}/{TOKENIZER}"))


def folder_from_hub(name: str, files: list[str]) -> Path | None:
    """Downloads those of the files that the model `owner/name[@revision]` has. None if that is no such name."""
    if not (named := _HUB_NAME.fullmatch(name)):
        return None
    with hub_client.asking(Address(named["repo"], "model", None), named["revision"]) as library:
        from huggingface_hub.utils import disable_progress_bars

        with disable_progress_bars():
            return Path(library.snapshot_download(named["repo"], revision=named["revision"], allow_patterns=files))


def tokenizer_of(context: "Context", subject: Subject) -> TokenizerFiles | None:
    """The one that `rows.tokens.tokenizer` names, if any. `Unavailable` unless it is here, and is the pinned one."""
    if (pin := subject.layout.tokenizer) is None:
        return None
    if (file := context.files.file(pin.path)) is None:
        raise Unavailable(f"the tokenizer {pin.path} is missing", hint="Put it under the data root.")
    found = _read(pin.path, Path(file.location))
    stamped = subject.manifest.tokenizer if subject.manifest else None
    if any(one and one.sha256 not in (None, found.sha256) for one in (pin, stamped)):
        raise Unavailable(f"the tokenizer of {subject.name} is not the pinned one", hint=f"Restore {pin.path}.")
    return found


def _read(name: str, path: Path) -> TokenizerFiles:
    if not path.is_file():
        hint = "`AutoTokenizer.from_pretrained(NAME).save_pretrained(FOLDER)` in `transformers` writes one."
        raise Unavailable(f"has no {TOKENIZER}", name, hint=hint)
    own_name = name if Path(name).name == path.name else f"{name.rstrip('/')}/{path.name}"
    file = DataFile(own_name, str(path.absolute()))
    beside = _Siblings(path.parent, Path(own_name).parent)
    config = beside.settings(CONFIG)
    sources = _template_sources(beside, config)
    templates = ChatTemplates(sources, _special_tokens(beside, config)) if sources else None
    # `transformers` 5 builds this class's pre-tokenizer itself, unless it knows better for the type of model.
    rebuilt = str(config.get("tokenizer_class")).removesuffix("Fast") == "GPT2Tokenizer"
    rebuilt = rebuilt and beside.settings(MODEL_CONFIG).get("model_type") in (None, "llama")
    pins = {TOKENIZER: retried(hash_file, file)[0], **beside.pins}
    return TokenizerFiles(name, pins, file, templates, _keep_digits_together if rebuilt else None)


def _keep_digits_together(settings: dict[str, Any]) -> None:
    """Leaves out SmolLM's split before each digit, as `transformers` 5 does. It matters after runs of white space."""
    steps = (settings.get("pre_tokenizer") or {}).get("pretokenizers", [])
    if [step["type"] for step in steps] == ["Digits", "ByteLevel"]:
        settings["pre_tokenizer"] = steps[1]


class _Siblings:
    """The files beside a `tokenizer.json`. Each one that is read is pinned."""

    def __init__(self, folder: Path, shown_as: Path) -> None:
        self._folder, self._shown_as = folder, shown_as
        self.pins: dict[str, str] = {}

    def shown(self, name: str) -> str:
        return (self._shown_as / name).as_posix()

    def text(self, name: str) -> str | None:
        if not (self._folder / name).is_file():
            return None
        content = b"".join(blocks(DataFile(self.shown(name), str(self._folder / name))))
        self.pins[name] = sha256(content).hexdigest()
        try:
            return content.decode("utf-8-sig")
        except UnicodeDecodeError:
            raise RegistryError("is not UTF-8", self.shown(name), hint="Save it in the UTF-8 encoding.") from None

    def settings(self, name: str) -> dict[str, Any]:
        text = self.text(name)
        try:
            found = {} if text is None else json.loads(text)
        except json.JSONDecodeError as error:
            raise RegistryError(f"is not JSON: {error.msg}", self.shown(name), error.lineno) from None
        if type(found) is not dict:
            raise RegistryError("is not a JSON object", self.shown(name))
        return found


def _template_sources(beside: _Siblings, config: dict[str, Any]) -> dict[str, str]:
    """By name. Template files take the place of all that the config has."""
    from jinja2 import TemplateSyntaxError

    found = {name: (text, file) for name, file in _TEMPLATE_FILES.items() if (text := beside.text(file)) is not None}
    if not found and (listed := config.get("chat_template")):
        try:
            named = {one["name"]: one["template"] for one in listed} if type(listed) is list else listed
            named = {"default": named} if type(named) is str else named
            found = {name: ("" + named[name], CONFIG) for name in _TEMPLATE_FILES if name in named}
        except (TypeError, KeyError):
            raise RegistryError("`chat_template` is neither text nor named templates", beside.shown(CONFIG)) from None
        if not found:
            hint = f"Save the one that you train with as {DEFAULT_TEMPLATE} beside it."
            raise RegistryError("none of its chat templates is named `default`", beside.shown(CONFIG), hint=hint)
    for source, file in found.values():
        try:
            compiled(source)
        except TemplateSyntaxError as error:
            message = f"line {error.lineno} of the chat template cannot be read: {error.message}"
            raise RegistryError(message, beside.shown(file)) from None
    return {name: source for name, (source, _) in found.items()}


def _special_tokens(beside: _Siblings, config: dict[str, Any]) -> dict[str, str]:
    """Older tokenizers, whose config lists no added tokens, keep them in a file of their own."""
    settings = config if "added_tokens_decoder" in config else config | beside.settings(TOKEN_MAP)
    named = {key: value for key, value in settings.items() if key.endswith("_token")}
    if type(extra := settings.get("extra_special_tokens")) is dict:
        named |= extra
    texts = {key: value.get("content") if type(value) is dict else value for key, value in named.items()}
    return {key: text for key, text in texts.items() if type(text) is str}

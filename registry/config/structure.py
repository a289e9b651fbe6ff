"""From a composed config to a frozen record, checked by the schema and then by the rules that no schema can state."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import Any

from cattrs import Converter
from cattrs.gen import make_dict_structure_fn, override
from jsonschema import Draft7Validator, ValidationError

from registry.config.references import leaves, locate, set_leaf
from registry.config.schema import strict_schema
from registry.config.shapes import Expansion, fields, in_place_of_list
from registry.config.single_file import as_written
from registry.config.yaml_text import Keys
from registry.model.configs import COMMIT, SHA256, Claim, Corpus, Described, Policy, Releasable, Selector, Step
from registry.model.entity import Entity, Ref, address
from registry.model.errors import RegistryError, did_you_mean
from registry.model.lineage.differences import with_secrets_hidden
from registry.model.sensitive.detector import credential_lines
from registry.system.snapshot import Snapshot
from registry.text.secrets import masked

_CONVERTER = Converter(forbid_extra_keys=True)
_CONVERTER.register_structure_hook(float | int | None, lambda number, _: number)
_CONVERTER.register_structure_hook_func(
    lambda kind: bool(in_place_of_list(kind)), lambda value, _: tuple(value) if isinstance(value, list) else value
)
_CONVERTER.register_structure_hook(
    Selector, make_dict_structure_fn(Selector, _CONVERTER, from_=override(rename="from"))
)
_PATTERNS = {SHA256: "a whole sha256: 64 hex digits", COMMIT: "a git id: 7 to 64 hex digits"}
_MASKED_WHEN_RECORDED = frozenset({"files", "params", "contains", "ids"})
_TYPES = {
    "string": "text",
    "integer": "a whole number",
    "number": "a number",
    "boolean": "true or false",
    "array": "a list",
    "object": "`key: value` lines",
}
_WANTED: dict[str, Callable[[Any], str]] = {
    "type": lambda rule: _TYPES[rule[0]],
    "pattern": lambda rule: _PATTERNS.get(rule, "a date, as in 2026-09-30"),
    "enum": lambda rule: f"one of {', '.join(filter(None, rule))}",
    "minimum": lambda rule: f"{rule} or more",
    "maximum": lambda rule: f"{rule} or less",
    "minLength": lambda rule: "some text",
    "minItems": lambda rule: "one value or more",
    "minProperties": lambda rule: "one key or more",
    "not": lambda rule: "true or a list",
}


def build(snapshot: Snapshot, ref: Ref, file: str, cls: type, overrides: Sequence[str] = ()) -> Entity[Any]:
    """Composes and checks one config. The entity's `inputs` have no hashes yet: the catalog adds them."""
    if overrides or (composed := as_written(snapshot, file)) is None:
        from registry.config.compose import compose

        composed = compose(snapshot, file, overrides)
    expansion = Expansion(composed.origins)
    values = expansion.expand(composed.values, cls)
    problems = [_explain(error) for error in _validator(cls).iter_errors(values)]
    problems = problems or list(_leaking_urls(values)) or list(_credentials(values))
    config = None if problems else _CONVERTER.structure(_with_bare_names(values), cls)
    located = [
        (locate(expansion.places, keys), message, hint) for keys, message, hint in problems or _broken_rules(config)
    ]
    if located:
        origin, message, hint = min(located, key=lambda problem: problem[0][:2])
        raise RegistryError(with_secrets_hidden(message), origin.file, origin.line, hint)
    for keys, text in [*expansion.misread.items(), *expansion.digests.items()]:
        set_leaf(composed.values, keys, text)
    places = {address(*keys): (origin.file, origin.line) for keys, origin in expansion.places.items()}
    return Entity(ref, config, with_secrets_hidden(composed.values), places, dict.fromkeys(composed.inputs, ""))


def _with_bare_names(values: dict[str, Any]) -> dict[str, Any]:
    """Where only one kind can be meant, `corpus=v1` is `v1`, as on the command line."""
    bare = dict(values)
    for key, prefix in (("corpus", "corpus="), ("sources", "source=")):
        if values.get(key):
            bare[key] = {name.removeprefix(prefix): one for name, one in values[key].items()}
    if values.get("claims"):
        bare["claims"] = [
            one | {key: one[key].removeprefix("corpus=") for key in Claim.RELATIONS if one.get(key)}
            for one in values["claims"]
        ]
    return bare


@cache
def _validator(cls: type) -> Draft7Validator:
    return Draft7Validator(strict_schema(cls))


Problem = tuple[Keys, str, str | None]


def _explain(error: ValidationError) -> Problem:
    keys: Keys = tuple(error.absolute_path)
    name = ".".join(str(key) for key in keys if isinstance(key, str) and key)
    schema: Any = error.schema
    instance: Any = error.instance
    rule: Any = error.validator_value
    if error.validator == "additionalProperties":
        unknown = next(key for key in instance if key not in schema["properties"])
        if unknown == "status" and not keys:
            return (unknown,), "`status` cannot be typed: it follows from the records", "Use `labels` for free text."
        hint = did_you_mean(unknown, schema["properties"]) or f"The keys here are {', '.join(schema['properties'])}."
        return (*keys, unknown), f"unknown key `{f'{name}.' if name else ''}{unknown}`", hint
    if error.validator == "required":
        return keys, f"`{name}` needs `{next(key for key in rule if key not in instance)}`", None
    if name == "build" and isinstance(instance, str):
        return keys, "a step needs a colon after its name", "With no settings, write `dedupe: {}`."
    wanted = _WANTED[str(error.validator)](rule)
    quote = "Quote a sentence that holds `: `." if wanted == "text" and isinstance(instance, dict) else None
    return keys, f"`{name}` must be {wanted}, not {'nothing' if instance is None else repr(instance)[:80]}", quote


def _leaking_urls(values: dict[str, Any]) -> Iterator[Problem]:
    """Credentials and local paths in keys that go into records and cards. The message does not repeat the value."""
    for keys, value in leaves({key: one for key, one in values.items() if key not in ("files", "params")}):
        if isinstance(value, str) and keys[-1] in ("url", "repo", "path"):
            if re.search(r"https?://[^/?\s]*@|://[^/?\s]*:[^/?\s]*@", value):
                yield keys, f"`{keys[0]}` has a URL with credentials, and it would be recorded", "Take them out."
            elif keys[-1] != "path" and re.match(r"file:|[/~]|[A-Za-z]:[/\\]", value):
                yield keys, f"`{keys[-1]}` is a local path, and it would be recorded", "Give a URL or a name."
            elif re.search(r"://.*\?", value) and (keys[-1] != "url" or masked(value) != value):
                yield keys, f"`{keys[0]}` has a URL with a query, and it would be recorded", "Take the query out."


def _credentials(values: dict[str, Any]) -> Iterator[Problem]:
    """Any text may go into a record or a card, except under the keys that are recorded masked or as a digest."""
    for keys, value in leaves(values):
        if isinstance(value, str) and _MASKED_WHEN_RECORDED.isdisjoint(keys) and (found := credential_lines(value)):
            hint = "Revoke it, and put a placeholder such as YOUR_TOKEN in its place."
            yield keys, f"`{keys[0]}` holds a credential ({found[0][1]}), and it would be recorded", hint


def _broken_rules(config: Any) -> Iterator[Problem]:
    for keys, path in _workspace_paths(config):
        if re.match(r"/|(.*/)?\.\.(/|$)|[A-Za-z]:|.*[\\\x00-\x1f]", path):
            yield keys, f"{path} must be a plain relative path, with no `..`", "Write it like cards/v8.md."
    if isinstance(config, Described):
        for id, disclosure in config.disclosures.items():
            if (disclosure.never and (disclosure.state or disclosure.accept)) or not any(
                (disclosure.state, disclosure.never, disclosure.accept)
            ):
                yield ("disclosures", id), f"the disclosure {id} needs either `state` or `never`", None
    if isinstance(config, Corpus):
        for index, claim in enumerate(config.claims):
            if len(claim.relations) != 1:
                yield ("claims", index), f"a claim needs one of {', '.join(claim.RELATIONS)}", None
            elif claim.tokenized_from and claim.where:
                yield ("claims", index), "token shards have no fields for `where`", "Write `there: {where: ...}`."
            elif claim.starts_with and (claim.where or claim.fields or claim.here or claim.there):
                yield (
                    ("claims", index),
                    "`starts_with` compares bytes, so it takes no `where`, `fields` or selector",
                    None,
                )
        if config.build is not None and not (config.parent and config.files):
            yield ("build",), "`build` needs `parent`, whose rows it starts from, and `files`, where it writes", None
        for index, step in enumerate(config.build or ()):
            yield from ((("build", index), message, hint) for message, hint in _broken_step(step))
        if config.change and not config.parent:
            yield ("change",), "`change` is measured against a parent, and there is none", "Add `parent`."
        if len(set(config.parent)) < len(config.parent):
            yield ("parent",), "`parent` names a corpus twice", None
    if isinstance(config, Policy):
        for name, procedure in config.attestations.items():
            if not procedure.command:
                yield ("attestations", name), f"the attestation {name} has an empty command", None


def _broken_step(step: Step) -> Iterator[tuple[str, str | None]]:
    if len(step.kinds) != 1:
        kinds = ", ".join(name for name in fields(Step) if name != "why")
        yield f"a step needs exactly one of {kinds}", "Begin each step with `- `. With no settings, write `dedupe: {}`."
    if sample := step.sample:
        if [sample.rows, sample.share, sample.tokens].count(None) != 2:
            yield "`sample` needs exactly one of rows, share and tokens", None
        elif sample.share is not None and not 0 < sample.share <= 1:
            yield "`sample.share` must be above 0, and at most 1", "Write 10% as 0.1."
    if step.split and not (min(step.split.shares.values()) > 0 and sum(step.split.shares.values()) < 1):
        yield "`split.shares` must each be above 0, and add up to less than 1", "Leave out train, which gets the rest."
    if step.dedupe and step.dedupe.near is not None and not 0.5 <= step.dedupe.near <= 1:
        yield "`dedupe.near` must be from 0.5 to 1", None


def _workspace_paths(config: Any) -> Iterator[tuple[Keys, str]]:
    if isinstance(config, Releasable):
        yield from ((("code", index), pin.path) for index, pin in enumerate(config.code))
        yield from ((("artifacts", name), pin.path) for name, pin in config.artifacts.items())
        yield from ((("publish", "documents", index), path) for index, path in enumerate(config.publish.documents))
    if isinstance(config, Corpus) and config.rows and config.rows.tokenizer:
        yield ("rows", "tokens", "tokenizer"), config.rows.tokenizer.path
    if isinstance(config, Policy):
        yield from ((("validators", index), name) for index, name in enumerate(config.validators))
        for name, procedure in config.attestations.items():
            yield from ((("attestations", name, "code"), path) for path in procedure.code)

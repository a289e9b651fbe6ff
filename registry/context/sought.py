"""What `impact` and `takedown` are asked to find: rows by their ids, some words, or a domain."""

import json
from collections.abc import Iterable
from operator import attrgetter
from pathlib import Path
from typing import Any

import numpy as np
from attrs import frozen

from registry.analysis.bans.hashes import banned_words, salted, tokens_of
from registry.analysis.bans.of_rows import MOST_SHARING, ban_on_rows
from registry.analysis.ids import rows_with_ids
from registry.analysis.row_tests import domain_of
from registry.context.command import Context
from registry.context.row_pool import rows_of
from registry.context.selector_inputs import ids_in
from registry.context.subject_files import not_as_stamped
from registry.ledger import takedowns
from registry.model.entity import Ref
from registry.model.errors import RegistryError, Unavailable
from registry.model.records.takedowns import Ban
from registry.model.rows import reach
from registry.model.subject import Subject
from registry.model.wanted import SoughtRows
from registry.model.words import count, some
from registry.rows.content import values_in
from registry.rows.file_set import FileSet
from registry.rows.index import fetch
from registry.rows.text import RowText
from registry.rows.values import id_label
from registry.system.snapshot import decode

_bytes_at = attrgetter("path", "sha256")


@frozen
class Sought:
    """`texts` are what the `ban` stands for, and must not be recorded or printed.

    `holders` are the corpora that have one of the ids. `missing` are the ids whose rows were read nowhere.
    """

    query: str
    ban: Ban
    texts: tuple[str, ...]
    holders: tuple[Ref, ...] = ()
    missing: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()


def sought(context: Context, wanted: SoughtRows, subjects: Iterable[Subject], salt: str) -> Sought:
    if wanted.corpus and (wanted.row is None and wanted.ids is None):
        raise RegistryError("--corpus says whose ids are meant, so it goes with --row or --ids")
    if wanted.text is not None:
        if not tokens_of(wanted.text):
            raise RegistryError("--text has no words")
        return Sought("the text", Ban(salt, words=banned_words(salt, wanted.text)), (wanted.text,))
    if wanted.domain is not None:
        if (domain := domain_of(wanted.domain)) is None:
            raise RegistryError("--domain is not a domain", hint="Write it like example.org, with no path.")
        return Sought("the domain", Ban(salt, domain=salted(salt, domain.encode())), (domain, wanted.domain))
    only = context.find(wanted.corpus, ("corpus",)) if wanted.corpus else None
    corpora = [one for one in subjects if one.kind == "corpus" and only in (None, one.ref)]
    if wanted.ids is None:
        return _rows(context, f"row {wanted.row}", {str(wanted.row)}, corpora, salt)
    return _rows(context, f"the list {wanted.ids}", _listed(wanted.ids), corpora, salt)


def _listed(path: str) -> set[str]:
    try:
        ids = ids_in(decode(Path(path).read_bytes(), path))
    except OSError as error:
        raise RegistryError(f"cannot be read: {error.strerror}", path) from error
    if not ids:
        raise RegistryError("lists no id", path, hint="Write one id to a line.")
    return ids


def _rows(context: Context, query: str, ids: set[str], corpora: list[Subject], salt: str) -> Sought:
    holders: list[Ref] = []
    found: dict[Ref, tuple[FileSet, list[Any]]] = {}
    unread = []
    for corpus in (one for one in corpora if one.layout.id):
        try:
            files = rows_of(context, corpus)
            if len(positions := np.flatnonzero(rows_with_ids(files, ids))):
                holders.append(corpus.ref)
                # The cache may know its ids when its files are gone or overwritten, and a ban takes all their rows.
                if corpus.manifest and not {*map(_bytes_at, context.files.stamped(corpus))} <= {
                    *map(_bytes_at, context.files.hashed(corpus))
                }:
                    raise not_as_stamped(corpus)
                found[corpus.ref] = files, [row.value for row in fetch(files, positions)]
        except Unavailable:
            retired = takedowns.retirement(context.ledger, corpus.ref, corpus.sha256)
            unread += [corpus.name] if corpus.manifest and not retired else []
    named = list(found.values())
    seen = {id_label(reach(row, files.layout.id or "")) for files, rows in named for row in rows}
    ban, skipped, empty = ban_on_rows(salt, named)
    texts = [
        tuple(map(str, values_in(RowText(files.layout).training_part(row), [])))
        for files, rows in named
        for row in rows
    ]
    notes = []
    if unread and named:
        again = "so a row with that id and other text is not found: repeat this where those files are"
        notes.append(f"The rows of {some(unread)} could not be read, {again}.")
    if len(set(texts)) > len(seen):
        where = some([ref.name for ref in found])
        notes.append(f"The ids name {len(set(texts)):,} different rows, in {where}. --corpus NAME takes only one's.")
    if skipped:
        notes.append(f"Skipped {count(skipped, 'prompt')} that over {MOST_SHARING} distinct rows share.")
    if empty:
        notes.append(f"{count(empty, 'row has', 'rows have')} no training text, and so no content to look for.")
    # A list's line in quotes stands both for itself and for what the quotes hold.
    seen |= {json.dumps(id, ensure_ascii=escaped) for id in seen for escaped in (True, False)}
    flat = tuple({value for values in texts for value in values})
    return Sought(query, ban, flat, tuple(holders), tuple(sorted(ids - seen)), tuple(notes))

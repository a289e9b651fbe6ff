"""Every hash and count that is known of a subject, for telling a mistyped figure from another true one."""

import re

from registry.config.references import leaves
from registry.model.canonical import plain
from registry.model.subject import Subject
from registry.text.figures import Figures


def figures_of(subject: Subject) -> Figures:
    known = [subject.config, subject.manifest, subject.sources, subject.bases]
    values = [value for _, value in leaves(plain(known))]
    hashes = [value for value in values if isinstance(value, str) and re.fullmatch("[0-9a-f]{7,64}", value)]
    numbers = {value for value in values if type(value) is int}
    size = subject.size
    identity = subject.sha256 or ""
    return Figures(
        subject.name,
        tuple(dict.fromkeys([identity, *hashes])),
        size.rows,
        size.bytes,
        size.tokens,
        tuple(sorted(numbers)),
    )

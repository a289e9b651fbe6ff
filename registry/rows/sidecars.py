"""Sidecars: what tools and people leave beside data."""

import re

_NAME = re.compile(r"(?i:readme|licen[cs]e)(\.\w+)?|_\w+|(config|state|dataset_(dict|infos?))\.json|\w+SUMS")


def is_sidecar_name(path: str) -> bool:
    return _NAME.fullmatch(path.rpartition("/")[2]) is not None

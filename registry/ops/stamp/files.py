"""Measure a corpus or a run, and write its manifest."""

from typing import Any

from registry.context.command import Context
from registry.context.stamping import Stamp, describe, measure, screened
from registry.ledger import restamp
from registry.ledger.record import Damaged
from registry.ledger.store import manifest_path, writing


def stamp(context: Context, subject: str, replace: bool = False, trainer: dict[str, Any] | None = None) -> Stamp:
    ref = context.find(subject)
    try:
        context.ledger.manifest(ref)
    except Damaged:
        if not replace:
            raise
        context = context.over(context.snapshot.adding({manifest_path(ref): None}))
    manifest = measure(context, ref, trainer)
    corrected = context.catalog.entity(ref).config.corrected
    # Decided once without the lock, so that a refusal or a repeat writes nothing, and then again under it.
    settled, changed = restamp.settle(context.ledger, ref, manifest, replace, corrected)
    if changed:
        with writing(context.root) as writer:
            settled, changed = restamp.settle(writer, ref, manifest, replace, corrected)
            if changed:
                writer.put_manifest(manifest_path(ref), ref, settled)
    return screened(context, describe(context, ref, settled, changed))

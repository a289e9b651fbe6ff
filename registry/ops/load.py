"""A version's verified files, for code that trains or evaluates without recording a run."""

from registry.context import guards
from registry.context.command import Context
from registry.model.errors import Refused
from registry.ops.launch import Verified, verified_files
from registry.ops.verify.release import standing_release


def load(context: Context, name: str, released: bool) -> Verified:
    subject = context.resolver.bare(ref := context.find(name))
    guards.refuse_withdrawn(context, ref, f"{ref.name} is not loaded", subject.entity.at())
    if released:
        standing_release(context, ref)
    guards.refuse_other_bytes(context, subject, f"{ref.name} is not loaded")
    if not context.files.stamped(subject):
        raise Refused(f"{ref.name} has no stamped files", hint=f"List its `files`, and run `registry stamp {ref}`.")
    guards.refuse_taken_down(context, subject, f"{ref.name} is not loaded", in_doubt=released)
    return verified_files(context, ref)

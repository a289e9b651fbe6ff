"""The sections of a card, as marked blocks."""

from collections.abc import Mapping

from registry.model.subject import Subject
from registry.text.escape import markdown


def titled(subject: Subject, sections: Mapping[str, tuple[str, str]]) -> dict[str, str]:
    """Each block by its id, from its section's title and body."""
    return {
        f"{section} {subject.ref}": f"## {title} {markdown(subject.name)}\n\n{body}" if body else ""
        for section, (title, body) in sections.items()
    }

"""How a source, a corpus or a run is known in public."""

from registry.model.records.upstream import address
from registry.model.subject import Subject
from registry.model.words import change_in_words


def _public_keys(subject: Subject) -> object:
    """Where its title, creator and licence are: at the top of a source's config, and else under `publish`."""
    return subject.config if subject.kind == "source" else subject.releasable.publish


def title(subject: Subject) -> str:
    return getattr(_public_keys(subject), "title", None) or subject.name


def creator(subject: Subject) -> str | None:
    return getattr(_public_keys(subject), "creator", None)


def license(subject: Subject) -> str | None:
    return getattr(_public_keys(subject), "license", None)


def version(subject: Subject) -> str | None:
    return getattr(_public_keys(subject), "revision" if subject.kind == "source" else "version", None)


def url(subject: Subject) -> str | None:
    """Its address on the web, without credentials. Any other kind of address gives None."""
    given = getattr(_public_keys(subject), "url", None) or ""
    scheme, _, rest = given.partition("://")
    if scheme.lower() in ("http", "https"):
        host, slash, path = rest.partition("/")
        return f"{scheme}://{host.rpartition('@')[2]}{slash}{path}"
    if subject.kind == "source" and (hub := address(subject.source)):
        path = f"datasets/{hub.repo}" if hub.kind == "dataset" else hub.repo
        return f"https://huggingface.co/{path}"
    return None


def cited(subject: Subject) -> str:
    by, at = creator(subject), url(subject)
    return title(subject) + (f" by {by}" if by else "") + (f" ({at})" if at else "")


def stated(subject: Subject, section: str) -> list[str]:
    """What its disclosures say in one section of the card."""
    return [one.state for one in subject.disclosures.values() if one.state and one.section == section]


def step(subject: Subject) -> str:
    """How a corpus or a run was made, in a sentence."""
    made = f"{subject.name} was made from {', '.join(ref.name for ref in subject.links) or 'its sources'}"
    if subject.change is None:
        return f"{made}."
    basis = "declared" if subject.change is subject.corpus.change else "measured"
    return f"{made}: {change_in_words(subject.change)} ({basis})."

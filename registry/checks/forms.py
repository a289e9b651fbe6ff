"""The required fields of each chosen form are present in what is published. That is no verdict on compliance."""

from collections.abc import Iterator, Sequence

from registry.checks.evidence import Evidence
from registry.forms import sections
from registry.forms.answers import Blank, answer_of, as_yaml, strays
from registry.forms.summary import summary
from registry.forms.table import BundledForm, forms
from registry.forms.training import Training
from registry.model.entity import Ref
from registry.model.findings import Finding
from registry.model.subject import Subject
from registry.model.words import count
from registry.text.blocks import read_blocks
from registry.text.sentences import Sentence, parse


def check(subject: Subject, evidence: Evidence) -> Iterator[Finding]:
    data, paths = Training(subject, evidence.subject, evidence.workspace.upstream), subject.releasable.publish.documents
    for owner, keys, hint in strays(data.owners):
        message = f"`{'.'.join(keys)}` answers no question"
        yield Finding("fail", message, f"{owner.ref}:{keys[-1]}", mend=hint).at(owner.entity.at(*keys))
    yield from _denied_personal_data(data, evidence)
    for name in evidence.rules.forms:
        form, place = forms()[name], evidence.rules.places[f"forms:{name}"]
        if subject.kind not in form.kinds:
            message = f"{name} is a form for a {' or '.join(form.kinds)}, and {subject.name} is a {subject.kind}"
            mend = f"Take it out here, and write `publish: {{policy: [{name}]}}` in the {form.kinds[0]}'s config."
            yield Finding("fail", message, name, mend=mend).at(place)
            continue
        found = [*_sections(name, form, subject, evidence), *_summary(name, form, data, evidence)]
        examined = f"{count(len(paths), 'document')}, for {form.title}"
        yield from found or [Finding("pass", f"{name}: required fields present", name, examined).at(place)]


def _denied_personal_data(data: Training, evidence: Evidence) -> Iterator[Finding]:
    """An address in a row need be nobody's, so a person decides."""
    for corpus in data.corpora:
        sources = [data.resolve(Ref("source", name)) for name in corpus.sources]
        profile = evidence.profiles.recorded(corpus)
        rows = profile.flagged.get("personal") if profile else None
        if rows and {answer_of(one, "personal_information") for one in sources} == {"no"}:
            message = (
                f"{corpus.name} has {count(rows, 'row')} with personal data, and its sources answer that they hold none"
            )
            found = Finding("review", message, f"personal:{corpus.name}", "its profile", "personal_information: yes")
            yield found.at(sources[0].entity.at("answers", "personal_information"))


def _sections(name: str, form: BundledForm, subject: Subject, evidence: Evidence) -> Iterator[Finding]:
    paths = subject.releasable.publish.documents
    documents = [evidence.documents.parsed(path) for path in paths] if form.sections else []
    written = sections.written(form.sections, documents)
    for section in form.sections:
        id, found = f"{name}:{section.title.split()[0].strip(',').lower()}", written.get(section)
        if found is None:
            message = f"{name}: no document has the section {section.title}"
            mend = f"Under `## {section.title}`, describe {section.topics}."
            yield Finding("fail", message, id, mend=mend).at((paths[0], 1) if paths else subject.entity.at("publish"))
        elif found.placeholders:
            message = f"{name}: the section {section.title} holds a placeholder"
            yield _unfinished(message, id, found.placeholders, f"Describe {section.topics}.")
        elif found.words < sections.LEAST_WORDS:
            message = f"{name}: the section {section.title} says nothing"
            yield _unfinished(message, id, [found.heading], f"Describe {section.topics}.")
    reported = {one for found in written.values() for one in found.placeholders}
    if others := [one for one in sections.left_over(documents) if one not in reported]:
        message = f"{name}: the documents hold {count(len(others), 'placeholder')} outside those sections"
        yield _unfinished(message, f"{name}:placeholders", others, "Fill each in, or remove it with its heading.")


def _unfinished(message: str, id: str, sentences: Sequence[Sentence], mend: str) -> Finding:
    details = tuple(f"{one.file}:{one.line}: {one.text}" for one in sentences)
    return Finding("fail", message, id, mend=mend, details=details).at((sentences[0].file, sentences[0].line))


def _summary(name: str, form: BundledForm, data: Training, evidence: Evidence) -> Iterator[Finding]:
    if form.template is None:
        return
    made = summary(form.template, data)
    missing = [blank for blank in made.blanks if blank.state == "missing"]
    for owner in dict.fromkeys(blank.owner for blank in missing):
        own = [blank for blank in missing if blank.owner == owner]
        message = f"{name}: {owner} leaves {count(len(own), 'question')} unanswered"
        details = tuple(f"{blank.keys[-1]}: {blank.ask}" for blank in own)
        mend = f"Add to {evidence.subject(owner).entity.at()[0]}, then run `registry card {data.subject.ref}`:"
        yield Finding("fail", message, f"{name}:{owner}", None, f"{mend}\n{as_yaml(own)}", details).at(own[0].place)
    yield from (_unsettled(name, blank) for blank in made.blanks if blank.state != "missing")
    yield from _carried(name, made.text, data.subject, evidence)


def _unsettled(name: str, blank: Blank) -> Finding:
    id, mend = f"{name}:{blank.owner}:{blank.keys[-1]}", f"{blank.keys[-1]}: {blank.shape}"
    if blank.state == "unknown":
        message = f"{name}: `{blank.key}` of {blank.owner.name} is not known"
        return Finding("unknown", message, id, mend=mend, details=(blank.ask,)).at(blank.place)
    message = f"{name}: `{blank.key}` of {blank.owner.name}: {blank.fault}"
    return Finding("fail", message, id, mend=mend, details=(blank.ask,)).at(blank.place)


def _carried(name: str, text: str, subject: Subject, evidence: Evidence) -> Iterator[Finding]:
    """The card has the block, as the record would write it, where a reader sees it."""
    id, paths, mend = f"{name} {subject.ref}", subject.releasable.publish.documents, f"registry card {subject.ref}"
    block = read_blocks(evidence.documents.text(paths[0]) or "", paths[0]).get(id) if paths else None
    if block is None:
        place = (paths[0], 1) if paths else subject.entity.at("publish")
        yield Finding("fail", f"{name}: the card does not carry the summary", f"{name}:block", mend=mend).at(place)
    elif block.body != text:
        message = f"{name}: the card's summary is not what the record says"
        yield Finding("fail", message, f"{name}:block", mend=mend).at((paths[0], block.line))
    else:
        seen = [one.text for one in sections.shown(evidence.documents.parsed(paths[0])) if one.place.block == id]
        if seen != [one.text for one in parse(text, paths[0]).sentences]:
            message, mend = f"{name}: the card hides the summary", "Move the block out of the element around it."
            yield Finding("fail", message, f"{name}:block", mend=mend).at((paths[0], block.line))

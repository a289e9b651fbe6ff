"""What a config can declare. The JSON Schemas and the config reference are generated from these classes.

Shorthands follow from the types: one value stands for a list of one, a bare value stands for a class's `SHORT`
key, and names stand for a mapping whose field says `names`.
"""

import re
from typing import Any, ClassVar, Literal

from attrs import NOTHING, field, fields, frozen

SHA256 = r"^[0-9a-f]{64}$"
COMMIT = r"^[0-9a-f]{7,64}$"
NO_SPLIT = ""
# The table of row formats: each is the module of that name in rows/formats. They are tried on a file in this order.
RowFormat = Literal["jsonl", "json", "json_object", "csv", "tsv", "parquet", "arrow"]
Flag = Literal["secrets", "personal", "invalid", "too_long", "split_overlap", "taken_down"]


def key(doc: str, default: Any = None, **rules: Any) -> Any:
    """A config key. `rules` are `pattern`, `minimum`, `maximum`, `path`, `names`, `splits`, `filled` and `withheld`.

    A `filled` key may be left out, but not left empty. Of a `withheld` one, only a digest leaves the config.
    """
    metadata = {"doc": doc, **rules}
    return field(factory=dict, metadata=metadata) if default == {} else field(default=default, metadata=metadata)


@frozen
class Pin:
    """A file, with whatever is declared about it."""

    SHORT: ClassVar[str] = "path"
    path: str = key("A path. Under `files`, also a folder, a glob or a URL.", NOTHING, path=True)
    sha256: str | None = key("The file's sha256, declared until it is measured.", pattern=SHA256)
    commit: str | None = key("The commit that holds the file.", pattern=COMMIT)
    blob: str | None = key("The file's git blob id.", pattern=COMMIT)
    repo: str | None = key("The repository that holds the file, when it is not this one.")


@frozen
class Tokens:
    """How tokens are counted: in token shards, from a column, or with a tokenizer."""

    dtype: Literal["uint16", "uint32", "int32"] | None = key("The files are little-endian token shards of this type.")
    end: int | None = key("The token that ends a document in a shard. Documents count as rows.", minimum=0)
    column: str | None = key("The field that holds each row's token count.")
    tokenizer: Pin | None = key("A `tokenizer.json` under the data root, which counts text and decodes shards.")
    per_document: int = key("Tokens added to each row's count, such as 1 for an end token.", 0, minimum=0)


@frozen
class Layout:
    """Where things are in a row. A dot reaches into a nested field."""

    id: str | None = key("The field that is unique within a split.")
    source: tuple[str, ...] = key("The fields that name a row's source. The first one present counts.", ())
    text: tuple[str, ...] = key("The training text's fields. All but bookkeeping ones when left out.", ())
    facets: tuple[str, ...] = key("Fields whose commonest 100 values are counted at stamp.", ())
    required: tuple[str, ...] = key("Fields that no row may lack or leave empty.", ())
    format: Literal[RowFormat, "tokens", "bytes"] | None = key(
        "The files' format, where their names and first bytes do not tell."
    )
    tokens: Tokens | None = key("How to count tokens.")
    columns: tuple[str, ...] = key("The columns of CSV or TSV. A row that spells these names is the header.", ())
    quoted: bool | None = key("Whether a quote at the start of a cell in CSV or TSV opens a quoted cell.")
    within: tuple[str, ...] = key("In a file that is one JSON object, the fields that hold the rows.", ())
    orient: Literal["columns", "index", "split", "single"] | None = key(
        "How a file that is one JSON object holds its rows: as pandas writes it with this `orient`, or as a single row."
    )
    chat: str | None = key("The field that holds a conversation. `messages` or `conversations` when left out.")
    train: tuple[str, ...] = key("The splits that are trained on. Globs work. `train*` when left out.", ())
    max_length: int | None = key("A row's most tokens, or with no tokenizer its most characters.", minimum=1)
    prompt: tuple[str, ...] = key("The fields that a model is given. Found by their usual names when left out.", ())

    @property
    def tokenizer(self) -> Pin | None:
        return self.tokens.tokenizer if self.tokens else None


@frozen
class Supply:
    """What one source gives to a corpus."""

    SHORT: ClassVar[str] = "rows"
    rows: int | None = key("How many rows come from this source.", minimum=0)
    tokens: int | None = key("How many tokens come from this source.", minimum=0)
    weight: float | None = key("The source's configured weight in the mix.", minimum=0)
    changes: str | None = key("What was changed in its rows. It becomes the notice of changes.")
    split: str | None = key("The one split that `rows` and `tokens` count. All the files when left out.")


@frozen
class Share:
    """One corpus's place in a run."""

    SHORT: ClassVar[str] = "weight"
    weight: float | None = key("The corpus's configured weight in the run.", minimum=0)
    unit: Literal["rows", "fraction"] | None = key(
        "What the weight counts: rows of the corpus, or a fraction of it. A share of the tokens when left out."
    )


@frozen
class Change:
    """How the rows differ from the first parent's. A count left out is 0, apart from `kept`; null is unstated."""

    kept: int | None = key("Rows whose bytes are equal.", minimum=0)
    reformatted: int | None = key("Rows with equal values and other bytes.", 0, minimum=0)
    edited: int | None = key("Rows with the same id and other values.", 0, minimum=0)
    renamed: int | None = key("Rows in which only the id differs.", 0, minimum=0)
    removed: int | None = key("Rows only in the parent.", 0, minimum=0)
    added: int | None = key("Rows only in this version.", 0, minimum=0)
    order: Literal["kept", "changed"] | None = key("Whether paired rows stand in the same relative order.")
    private: bool = key("Hide row ids and text wherever this diff is shown.", False)


@frozen
class Bounds:
    """A range of numbers, with both ends included."""

    min: float | int | None = key("The least number.")
    max: float | int | None = key("The greatest number.")


@frozen
class Selector:
    """Picks the rows for which all its keys hold. A list of selectors picks the rows that any of them picks."""

    source: tuple[str, ...] = key("From one of these sources.", (), filled=True)
    from_: tuple[str, ...] = key("From one of these parents.", (), filled=True)
    split: tuple[str, ...] = key("In one of these splits.", (), filled=True)
    ids: tuple[str, ...] = key("With one of these ids.", (), filled=True, withheld=True)
    ids_file: str | None = key("With an id in this file under the data root, one to a line.", filled=True, path=True)
    where: dict[str, Any] = key("Whose fields have exactly these values.", {}, filled=True)
    range: dict[str, Bounds] = key("Whose fields hold numbers in these ranges.", {}, filled=True)
    contains: tuple[str, ...] = key("That hold one of these runs of words.", (), filled=True, withheld=True)
    domains: dict[str, tuple[str, ...]] = key(
        "Whose fields are URLs on one of these domains or under it.", {}, filled=True, withheld=True
    )
    hits: tuple[str, ...] | bool = key(
        "That a scan against these benchmarks blocks on. `true` is every benchmark that applies.", (), filled=True
    )
    short_hits: tuple[str, ...] | bool = key("That hold a short text of these benchmarks whole.", (), filled=True)
    paraphrases: tuple[str, ...] | bool = key("That are likely to reword a text of these benchmarks.", (), filled=True)
    overlaps: tuple[str, ...] = key("Whose training text or prompt is also in one of these corpora.", (), filled=True)
    flagged: tuple[Flag, ...] = key("That have one of these marks of a profile, or were taken down.", (), filled=True)


Selectors = tuple[Selector, ...]


@frozen
class Claim:
    """A relation to another corpus, proved from the rows. Give exactly one relation."""

    RELATIONS: ClassVar[tuple[str, ...]] = ("same_as", "subset_of", "disjoint_from", "starts_with", "tokenized_from")
    same_as: str | None = key("Both hold the same rows, in any order.")
    subset_of: str | None = key("Every row here is in that corpus.")
    disjoint_from: str | None = key("No row here has the training text of a row in that corpus.")
    starts_with: str | None = key("That corpus's bytes are the first bytes of this one.")
    tokenized_from: str | None = key("These token shards hold that corpus's documents. It counts as a parent.")
    where: dict[str, Any] = key("Compare only rows with these field values, on both sides.", {})
    fields: tuple[str, ...] = key("Compare only these fields.", ())
    here: Selectors = key("Compare only these rows of this corpus.", (), filled=True)
    there: Selectors = key("Compare only these rows of the other corpus.", (), filled=True)

    @property
    def relations(self) -> dict[str, str]:
        named = {name: getattr(self, name) for name in self.RELATIONS}
        return {relation: other for relation, other in named.items() if other is not None}

    @property
    def relation(self) -> str:
        return next(iter(self.relations))

    @property
    def other(self) -> str:
        return self.relations[self.relation]

    @property
    def compares_text(self) -> bool:
        """Rows that say the same are not disjoint, whatever their ids and other columns."""
        return self.disjoint_from is not None and not self.fields


@frozen
class Dedupe:
    """Keeps the first row of each group, or the first outside the training splits."""

    SHORT: ClassVar[str] = "by"
    by: tuple[str, ...] | Literal["text", "prompt"] = key(
        "What makes a group: `text`, `prompt`, or a list of fields.", "text", filled=True
    )
    near: float | None = key("Also group rows whose text has at least this Jaccard similarity, from 0.5 to 1.")


@frozen
class Sample:
    """Keeps some of the rows that `only` picks, and all other rows. Give one of `rows`, `share` and `tokens`."""

    SHORT: ClassVar[str] = "rows"
    rows: int | None = key("How many rows to keep.", minimum=1)
    share: float | None = key("The share of the rows to keep, up to 1.")
    tokens: int | None = key("Keep whole rows until they have this many tokens.", minimum=1)
    seed: int = key("The seed.", 0, minimum=0)
    only: Selectors = key("The rows to sample from. All when left out.", (), filled=True)
    order: Literal["numpy"] | None = key("Draw by `default_rng(seed).permutation` over the sorted ids.")


@frozen
class Splitting:
    """Moves rows out of the training splits. Rows with the same prompt or text stay together."""

    shares: dict[str, float] = key("The share of the training rows that each split gets.", NOTHING, filled=True)
    seed: int = key("The seed.", 0, minimum=0)


@frozen
class Shuffle:
    """Reorders each split."""

    SHORT: ClassVar[str] = "seed"
    seed: int = key("The seed.", 0, minimum=0)
    buckets: int | None = key("Scatter the rows over this many buckets with numpy, and permute each.", minimum=1)


@frozen
class Step:
    """One step of a build. Give exactly one key, beside `why`."""

    drop: Selectors = key("Remove these rows.", (), filled=True)
    keep: Selectors = key("Remove all other rows.", (), filled=True)
    convert: Literal["messages"] | None = key("Turn each row into a conversation, with an id and its source.")
    dedupe: Dedupe | None = key("Remove duplicates.")
    sample: Sample | None = key("Keep a sample.")
    split: Splitting | None = key("Hold rows out.")
    shuffle: Shuffle | None = key("Reorder the rows.")
    shard: int | None = key("Write this many files for each split. `*` in the path becomes a number.", minimum=1)
    why: str | None = key("The reason, which the card shows.")

    @property
    def kinds(self) -> list[str]:
        return [one.name for one in fields(Step) if one.name != "why" and getattr(self, one.name)]

    @property
    def kind(self) -> str:
        return self.kinds[0]


@frozen
class Size:
    """How much there is."""

    rows: int | None = key("Rows, or documents in token shards.", minimum=0)
    bytes: int | None = key("Bytes, as stored.", minimum=0)
    files: int | None = key("Files.", minimum=0)
    tokens: int | None = key("Tokens.", minimum=0)


@frozen
class Expect(Size):
    """Published figures. A stamp that contradicts one is refused."""

    sha256: str | None = key("The identity of all the files together.", pattern=SHA256)
    splits: dict[str, Size] = key("The same figures for each split.", {})


@frozen
class Tally:
    """A published breakdown."""

    total: int = key("The published total.", NOTHING)
    parts: dict[str, int] = key("The parts, which must add up to it.", NOTHING)


@frozen
class Limitation:
    """Something that cannot be proven, or a failure that the team accepts, and the sentence that admits it."""

    SHORT: ClassVar[str] = "statement"
    statement: str = key("The sentence that the card must carry.", NOTHING)
    covers: tuple[str, ...] = key("Checks, or ids of findings, whose `unknown` this covers.", ())
    excuses: tuple[str, ...] = key("Ids of failures that this turns into `review`, where they can be excused.", ())


@frozen
class Disclosure:
    """A sentence that the card must state, or that no document may claim."""

    SHORT: ClassVar[str] = "state"
    state: str | None = key("The card must state this.")
    never: str | None = key("No document may claim this.")
    accept: tuple[str, ...] = key("Other wordings that count as stating it.", ())


@frozen
class Publish:
    """How a release is offered."""

    license: str | None = key("The release's licence: an SPDX expression or a Hub label.")
    documents: tuple[str, ...] = key("The published documents. The first is the card.", (), path=True)
    policy: tuple[str, ...] = key("Policies that apply beside `default`.", ())
    title: str | None = key("The public name.")
    creator: str | None = key("Who publishes it.")
    url: str | None = key("Where it is published.")
    version: str | None = key("The public version number.")
    date: str | None = key("The publication date.", pattern=r"^\d{4}-\d{2}-\d{2}$")
    citation: str | None = key("How to cite it.")
    language: tuple[str, ...] = key("ISO 639 codes, or `code`.", ())
    answers: dict[str, Any] = key("What only a person can answer, for exports and regulatory summaries.", {})


@frozen
class Described:
    description: str | None = key("What this is, in a sentence or two.")
    labels: tuple[str, ...] = key("Free text, with no effect on status.", ())
    params: dict[str, Any] = key("Free-form settings and facts, shown in diffs.", {})
    limitations: dict[str, Limitation] = key("What cannot be proven, by id. Statements flow down the lineage.", {})
    disclosures: dict[str, Disclosure] = key("What documents must and must not say, by id.", {})
    generated_by: tuple[str, ...] = key("Models (sources or runs) that wrote rows or made the tokenizer.", ())


@frozen
class Releasable(Described):
    files: dict[str, tuple[Pin, ...]] = key("The data, in order, under the data root; or by split.", {}, splits=True)
    expect: Expect = key("Published figures, which a stamp must match.", Expect())
    tallies: dict[str, Tally] = key("Published breakdowns, by name.", {})
    code: tuple[Pin, ...] = key("Scripts in the workspace, stamped with sha256, git blob and commit.", ())
    artifacts: dict[str, Pin] = key("Logs and reports under the data root, stamped with sha256.", {})
    dropped: dict[str, str] = key("Inherited disclosures or limitations that end here, each with its reason.", {})
    corrected: dict[str, str] = key(
        "Sources, benchmarks or a run's corpora of which a record says something wrong, each with the reason.", {}
    )
    publish: Publish = key("The licence, documents and policies of a release.", Publish())


@frozen
class Corpus(Releasable):
    """One version of a corpus: `conf/corpus/NAME.yaml`."""

    parent: tuple[str, ...] = key("The versions that this one was made from.", ())
    rows: Layout | None = key("The row layout. The first parent's when left out.")
    sources: dict[str, Supply] | None = key("The whole list of sources. The parents' when left out.", names=True)
    change: Change | None = key("How the rows differ from the first parent's.")
    claims: tuple[Claim, ...] = key("Relations to other corpora.", ())
    build: tuple[Step, ...] | None = key("The steps that make `files` of the parents' rows. `[]` only joins them.")


@frozen
class Run(Releasable):
    """One training run: `conf/run/NAME.yaml`. Its `files` are the weights."""

    corpus: dict[str, Share] = key("The corpora trained on, as names or names with weights.", {}, names=True)
    base: str | None = key("The source or earlier run that training started from.")
    tokens: int | None = key("How many tokens the run schedules.", minimum=0)
    epochs: float | None = key("How often the run goes over its mix, where `tokens` does not say.", minimum=0)
    date: str | None = key("The day that training began.", pattern=r"^\d{4}-\d{2}-\d{2}$")


@frozen
class Permission:
    """The owner's grant to publish under another licence."""

    license: str = key("The licence that the grant allows.", NOTHING)
    statement: str = key("The sentence in which the card records the grant.", NOTHING)


@frozen
class Source(Described):
    """An upstream data set, a teacher model or a base model: `conf/source/NAME.yaml`."""

    title: str | None = key("Its public name.")
    creator: str | None = key("Who made it.")
    url: str | None = key("Where it is published.")
    type: Literal["dataset", "model"] = key("What it is.", "dataset")
    license: str | None = key("An SPDX expression or a Hub label, in any letter case.")
    notice: str | None = key("Its copyright notice, which the card must keep.")
    terms: tuple[str, ...] = key("Further terms: each a licence id, or a sentence that the card must state.", ())
    permission: Permission | None = key("The owner's grant to publish under another licence.")
    own: bool = key(
        "The publisher's own work. Its `license` binds only if it is a vendor's, such as Llama's. "
        "Easier terms are `review` unless its `creator` is the release's.",
        False,
    )
    match: tuple[str, ...] = key("Values of a row's source field that mean it, beside its name. Globs work.", ())
    hub: str | None = key("Its Hugging Face repository, as `owner/name[:subset]`. Taken from `url` when left out.")
    revision: str | None = key("The upstream revision that was used.")
    captured: Literal["build", "afterwards"] | None = key("When that revision was noted.")
    card_sha256: str | None = key("The sha256 of its card at that revision.", pattern=SHA256)
    fields: tuple[str, ...] = key("The names of its rows' fields.", ())
    fields_sha256: str | None = key("The sha256 of the sorted field names as compact JSON.", pattern=SHA256)
    answers: dict[str, Any] = key("What only a person can answer, for regulatory summaries.", {})

    @property
    def hub_id(self) -> str | None:
        found = re.fullmatch(r"https://huggingface\.co/(?:datasets/)?((?:[\w.-]+/)?[\w.-]+)/?", self.url or "")
        return self.hub or (found[1] if found else None)


@frozen
class Benchmark:
    """An evaluation set that training data must not contain: `conf/benchmark/NAME.yaml`."""

    description: str | None = key("What this is.")
    files: dict[str, tuple[Pin, ...]] = key("The items, under the data root.", {}, splits=True)
    rows: Layout = key("The items' layout. Each `text` field of each item is one text.", Layout())
    default: bool = key("It applies to every release. If false, only where a policy names it or it has hit.", True)
    private: bool = key("Show only counts, everywhere.", False)
    near_duplicates: bool = key("Also compare 12-character shingles; Jaccard of 0.5 or more is a hit.", False)
    search_ids: bool = key("Also search every field of every row for the items' ids.", False)
    paraphrases: bool = key("Also search by meaning, with the `semantic` extra. A person reads what it finds.", False)
    paraphrase_model: str = key(
        "That search's ONNX model: on the Hub, or a folder under the data root.", "Xenova/all-MiniLM-L6-v2", filled=True
    )
    paraphrase_threshold: float = key("The score from which a pair is a likely paraphrase.", 0.54, minimum=0, maximum=1)


@frozen
class Procedure:
    """A command whose success `attest` records."""

    command: tuple[str, ...] = key("The program and its arguments. No shell is used.", NOTHING)
    code: tuple[str, ...] = key("Files in the workspace that the result depends on.", (), path=True)
    tools: dict[str, str] = key("Programs, each with the version that `PROGRAM --version` must print.", {})


@frozen
class Limits:
    """The largest share of a corpus's rows, from 0 to 1, that may have each mark."""

    duplicates: float | None = key("Rows that repeat an earlier row's training text.", minimum=0, maximum=1)
    near_duplicates: float | None = key("Further rows that nearly repeat one.", minimum=0, maximum=1)
    personal: float | None = key("Rows with personal data.", minimum=0, maximum=1)
    too_long: float | None = key("Rows longer than `rows.max_length`.", minimum=0, maximum=1)


@frozen
class Policy:
    """What a release must meet: `conf/policy/NAME.yaml`. `default` always applies; others can only add."""

    description: str | None = key("What this policy is for.")
    forbid_sources: tuple[str, ...] = key("Sources that must supply no row.", ())
    benchmarks: tuple[str, ...] = key("Benchmarks that apply even if they say `default: false`.", ())
    validators: tuple[str, ...] = key("Files in `validators/` without `.py`, or bundled validators.", ())
    attestations: dict[str, Procedure] = key("Commands that must have passed on these bytes, by name.", {})
    forms: tuple[str, ...] = key("Bundled forms whose required fields must be present.", ())
    signatures: int = key("How many distinct SSH keys must sign.", 0, minimum=0)
    limits: Limits = key("How many rows may be duplicates, hold personal data or be too long.", Limits())
    max_epochs: float | None = key("How often a run may go over any one corpus.", minimum=0)


@frozen
class License:
    """A licence's or a model's terms, as duties."""

    name: str | None = key("The name to print.")
    url: str | None = key("Where its text is.")
    credit: bool = key("The creator must be credited.", False)
    link: bool = key("The licence must be named and linked.", False)
    changes: bool = key("Changes must be noted.", False)
    share_alike: bool = key("Adaptations must carry this licence, or one in `compatible`.", False)
    compatible: tuple[str, ...] = key("Licences that satisfy its share-alike duty.", ())
    non_commercial: bool = key("Commercial use is not allowed.", False)
    no_derivatives: bool = key("Adaptations may not be shared.", False)
    statements: tuple[str, ...] = key("Sentences that the card must state.", ())
    caveat: str | None = key("Why a release under any other licence cannot be judged.")
    outputs: str | None = key("For a model: how its terms restrict what its outputs may be used for.")
    no_training: bool = key("For a model: its outputs may not be used to train other models.", False)


@frozen
class Settings:
    """The workspace: `conf/registry.yaml`. It may be empty."""

    data_root: str = key("Where `files` and `artifacts` lie, relative to the workspace.", ".")
    licenses: dict[str, License] = key("Licences beside the built-in ones, by id.", {})


KINDS: dict[str, type] = {"corpus": Corpus, "run": Run, "source": Source, "benchmark": Benchmark, "policy": Policy}

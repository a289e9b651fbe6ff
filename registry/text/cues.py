"""English words that may take a statement back. They are looked for in a sentence's key: lower case, no quotes."""

import re
from collections.abc import Callable
from functools import lru_cache

from registry.text.wording import key


def _any(*patterns: str) -> str:
    """Alternatives are separated by white space. Within one, `_` is a space and `~` the rest of a word."""
    return "(?:" + "|".join(" ".join(patterns).split()) + ")"


def _cue(*patterns: str) -> Callable[[str], str | None]:
    """A function that gives the first words of a text that match one of the patterns, or None."""
    compiled = re.compile(rf"(?<!\S){_any(*patterns)}(?=_)".replace("_", " ").replace("~", r"\w*"))

    @lru_cache(maxsize=4096)
    def find(text: str) -> str | None:
        return found[0] if (found := compiled.search(key(text))) else None

    return find


def _gap(words: int) -> str:
    """Up to so many words of the same clause."""
    return rf"_(?:[^\s;:]+_){{0,{words}}}"


_NOT = _any(
    r"not no never none nothing neither nor nobody cannot cant wont hardly",
    r"(?:do|does|did|is|are|was|were|has|have|had|could|should|would|must|need|ai)nt",
)
_HOLDS = _any(
    "true correct accurate valid right so the_case appl(?:y|ies|icable) holds? stands? binding binds? in_force",
    "in_effect current real meant? believe~ rel(?:y|ied|iable) trust~ up_to_date happen~ seriously",
)
_SAYS = _any("claim~ say~ said stat(?:e|es|ed|ing) assert~ promis~ guarantee~ endors~ maintain~ warrant~ vouch~ agree~")
_RETRACTS = _any(
    "retract~ withdr[ae]w~ recant~ rescind~ revok~ repudiat~ disavow~ disown~ debunk~ refut~ disprov~ untrue myths?",
    "misconceptions? falsehoods? falsely wrongly mistakenly erroneously kidding jok(?:e|es|ing) jk sike psych hoax",
    r"disregard~ errat(?:um|a) corrections? a_lie lies lied nonsense bogus fiction~ sarcas~",
    "satir~ april_fools?",
    r"(?:take|takes|took|taken|walk~)_(?:\S+_){0,2}back (?:scratch|strike|forget|ignore)_(?:that|this|it|the_above)",
    "never_mind null_and_void opposite contrary or_so misunderstanding~ counterfactual~ lorem_ipsum ^/_s",
    "(?:learn~|found|show~|proved|know)_(?:otherwise|better) turn~_out after_all(?=_$)",
    _NOT + _gap(2) + _any("true the_case any_?more stand_(?:by|behind)"),
)
_WRONG = _any(
    r"(?<!=_)false(?!_(?:-_)?(?:positive|negative|alarm))",
    "wrong incorrect~ inaccura~ mistakes? mistaken erroneous in_error",
    "an_error misleading misstat~ misinform~ outdated out_(?:-_)?of_(?:-_)?date obsolete stale superseded deprecated",
    "invalid~ void no_longer expired lapsed cancell?ed waived overrid~ overruled fabricat~ fake made_up placeholder~",
    "typo unfounded baseless disputed inapplicable moot",
)
_REMOVED = _any(
    "removed deleted dropped scrubbed redacted stripped purged erased eliminated excluded masked anonymi[sz]ed gone",
    r"de_-_identified (?:filtered|taken|took|cleaned|left|weeded)(?=_(?:\S+_){0,4}out)",
)
_MENDED = _any("resolved solved addressed remedied remediated mitigated rectified repaired patched cleaned_up")
_UNDONE = _any(
    _REMOVED,
    _MENDED,
    "changed replaced reversed reverted lifted ended ceased stopped abandoned rejected",
    "corrected amended revised fixed differently (?:another|different)_(?:model|data_?set|corpus|run|version) disput~",
    "ignor~ den(?:y|ies|ied) doubt~ disagree~ used_to until hypothetical~ aspiration~ wish~ pretend~ (?:was|were)_true",
    "only_(?:an?_)?(?:example|illustration|template|draft|formality) just_an? boilerplate unverified unconfirmed",
)
_REPORTED = _any(
    "said says? claim~ alleg~ rumou?r~ purport~ supposed~ suppose imagine pretend~ hypothetical~ wrote",
    "believ~ thought think~ assum~ told tells? heard insist~ argue~ used_to formerly previously drafts?",
    "(?:old|older|earlier|previous|former|original|first)_(?:version|card|text|readme|wording|revision)s?",
)
_UNSETTLED = _any(
    "old older earlier previous former past prior historic~ archive[ds]? legacy superseded once struck ideas?",
    "propos~ planned plans? future roadmap todo to_(?:-_)?do tbd pending wish~ hope~ goals? would might if unless",
    "whether maybe perhaps possibly examples? templates? sample_(?:text|wording|card|statement)s?",
    "suggest~ quot(?:e|es|ed)",
    "unverified unconfirmed unproven unsupported unsubstantiated untested dubious questionable doubt~ errors bad",
    "avoid~ forbidden prohibited banned except critics? scenario fantasy lie non stated reads?_as according",
    "closed_(?:issue|problem|bug|ticket)s? ^(?:closed|done|fixes)(?=_(?:$|[:)(-]|in_)) bug_?fixes",
    "^(?:before|was)(?=_(?:$|[:-])) n_/_a only_(?:to|for|in)",
    r"\? [❌✗✘✖❎🚫⛔👎×☒] \[_\] 0_/_\d+",
)
_STATEMENT = _any(
    "statements? claims? sentences? assertions? disclosures? notices? wording bullets? paragraphs? sections? points?",
    "remarks? notes? lists? items? lines? limitations credits caveats?",
)
_WHERE = _any("above below preceding foregoing following previous next aforementioned (?:in|of|on)_this_(?:card|page)")
_VERB = _any(
    "describes? concerns? refers? is was are were has have had does did do will would no not never",
    "used only turned changed remains? appl~ holds?",
    r"(?:is|was|are|were|has|have|does|did|do)nt proved ended stopped ceased [.,;:)]",
)

negation = _cue(_NOT)
removal = _cue(_REMOVED, "(?:free|clear|devoid)_(?:of|from) -_free zero")
bare_denial = _cue(r"^(?:no|none|nothing|not_present|there_(?:is|are)_none)(?=_(?:$|[,.;]|known|found|that_we))")
retraction = _cue(_RETRACTS)
falsity = _cue(_RETRACTS, _WRONG)
turn = _cue("but however although")
reported = _cue(_REPORTED)
undoing = _cue(_RETRACTS, _WRONG, _UNDONE, _NOT)
# In a heading, a label or a lead-in, far less is enough to cast doubt than in a sentence with a subject of its own.
framing = _cue(_RETRACTS, _WRONG, _UNDONE, _NOT, _REPORTED, _UNSETTLED)
invalidity = _cue(_RETRACTS, _WRONG, _NOT + _gap(6) + _HOLDS, "ignore ignored")
denial = _cue(
    _RETRACTS,
    _WRONG,
    _NOT + _gap(3) + _any(_SAYS, _HOLDS, "prove~ verif~ establish~ show~ confirm~ assume conclude infer make made"),
    "non_-_claims? unverified unproven unsupported forbidden prohibited den(?:y|ies|ied) avoid~",
)
contrast = _cue(
    r"^(?:[^\w\s]_)*"
    + _any(
        "but however actually yet except unless although though instead rather nope or only_(?:if|when|until|for)",
        "in_(?:fact|reality|truth|practice|theory) (?:update|edit|fact|reality|truth|verdict|status)_[:(-] well sorry",
        "-_(?:an?|the|from) oops no_[,.] not_(?:really|quite|so|at_all) that_said if_only as_if yeah",
    ),
)
# Words with which a sentence points at its neighbour.
pointer = _cue(
    r"^(?:\S+_){0,5}" + _any(f"(?:this|that|these|those|which)_{_VERB} thats we_were i_was"),
    r"(?:this|that|these|those)(?=_(?:$|[,;]|any|since|in_v))",
    "the_(?:former|latter) (?:neither|none|both)_(?:of|half|part|is|are)",
    f"(?:this|that|these|those|the|last|such)_{_STATEMENT}",
    _WHERE,
)
# Words with which a sentence points at statements that are not next to it.
_ELSEWHERE = _any("above below follows here this_(?:card|page|document|readme|datasheet|section)")
_REFERENCE = _any(
    "(?:text|row)_(?:above|below)",
    _STATEMENT + _gap(2) + _any(_WHERE, "here under_the listed in_this that_follows?"),
    _any(_WHERE, "last first second third required all these those every") + _gap(1) + _STATEMENT,
    _any("everything anything nothing none all what whatever") + _gap(4) + _ELSEWHERE,
    f"the_(?:above|foregoing|below) the_following(?=_(?:{_VERB}|{_HOLDS}))",
    f"the{_gap(3)}(?:section|statement|disclosure)s?",
    "this_(?:card|page|document|readme|datasheet|section)(?=_(?:is|was|has|no))",
)
_VOID = _any(_RETRACTS, _WRONG, _NOT + _gap(3) + _HOLDS, "ignored?")
reference = _cue(_REFERENCE)
voiding = _cue(
    _REFERENCE + _gap(6) + _VOID,
    _VOID + _gap(3) + _REFERENCE,
    _any("nothing none no neither") + _gap(5) + _any(_ELSEWHERE, _STATEMENT) + _gap(3) + _HOLDS,
)
# A data set may be called "No Robots", "Fake News" or "Jokes", so a card's title must say more to cast doubt.
disowning = _cue(
    "withdrawn retracted outdated obsolete superseded",
    _any(_RETRACTS, _WRONG, _NOT, "old") + _gap(3) + _any(_STATEMENT, _SAYS, "true"),
    _STATEMENT + _gap(3) + _VOID,
)
# `It` and `they` seldom mean the statement, unless the denial is right beside them.
echo = _cue(
    "(?:it|its|they|theyre)" + _gap(2) + _any(_NOT, _WRONG, _UNDONE),
    _any(_VOID, _UNDONE) + _gap(1) + "(?:it|them)",
    _any(_REMOVED, _MENDED, "fixed corrected") + _gap(2) + "(?:of_(?:it|them|this|that|these|those)|everything)",
    _any("it they this that these those such", "(?:the|an?)_(?:issue|problem|bug|defect|flaw|leak)s?")
    + _gap(2)
    + _any("is are was were been now since")
    + _gap(1)
    + _any(_REMOVED, _MENDED, "fixed corrected"),
    "^" + _any(_MENDED, "fixed corrected removed") + "_(?:in|as_of|since|by|on|with)",
    "(?:this|that|last|previous|preceding)_(?:sentence|wording)",
)
dismissal = _cue(_any("this that these those", _STATEMENT) + "_(?:is|are|was|were|has|have)" + _gap(2) + _VOID)

"""Conversations that a template has rendered as one text."""

import re
from typing import Any

_OPENING = re.compile(
    r"\s*(<s>|<bos>|<\|begin_of_text\|>)?\s*((### ?)?(Human|User|USER|System|Instruction|Question|Q):"
    r"|Below is an instruction|A chat between a|\[INST\]|<\|(im_start|system|user|start_header_id)\|>"
    r"|<start_of_turn>)"
)
_ANSWER = re.compile(
    r"(\n|### ?)(Assistant|Response|Answer|Output):|\nA:|ASSISTANT:|\[/INST\]|<\|assistant\|>"
    r"|<\|(im_start|start_header_id)\|>assistant|<start_of_turn>model"
)
_ASKING = re.compile(
    r"(?:^|### ?)(?:Human|User|Instruction|Question|Input|Context):|^Q:|USER:"
    r"|\[INST\](?:\s*<<SYS>>.*?<</SYS>>)?|<\|user\|>"
    r"|<\|im_start\|>user|<\|start_header_id\|>user<\|end_header_id\|>|<start_of_turn>user",
    re.MULTILINE | re.DOTALL,
)
_SPECIAL_TOKEN = re.compile(r"(<\|\w{1,40}\|>|<｜[\w▁]{1,40}｜>|<(?:human|bot)>:|\[gMASK\]<sop>)")
_OPENS_WITH_TOKEN = re.compile(rf"\s*(<s>|<bos>|<BOS_TOKEN>)?{_SPECIAL_TOKEN.pattern}")
_SPEAKER = re.compile(
    r"(?<![a-z])(?:(?P<asks>user|human)|(?P<answers>assistant|(?:chat)?bot|model)|system|developer)(?![a-z])", re.I
)
_OPENS_A_LINE = re.compile(r"\n(Human|User):")
_END_OF_TURN = re.compile(r"<\|(?:im_end|eot_id|end|endoftext)\|>|<end_of_turn>|</s>")


def _follows_any_preamble(text: str) -> bool:
    """Vicuna's and Anthropic's forms put the system's words first, with no mark."""
    if "USER:" in text:
        return "ASSISTANT:" in text.partition("USER:")[2]
    return "\nAssistant:" in text and bool(_OPENS_A_LINE.search(text.partition("\nAssistant:")[0]))


def prompt_in_transcript(text: Any) -> list[str]:
    """What the user says before the first answer, without the template's words. Nothing for any other text."""
    if type(text) is not str:
        return []
    return _by_known_marks(text) or (_by_special_tokens(text) if _OPENS_WITH_TOKEN.match(text) else [])


def _by_special_tokens(text: str) -> list[str]:
    """In any template that names who speaks within a special token, or between two of them."""
    said, asking = list[str](), False
    for piece in filter(None, map(str.strip, _SPECIAL_TOKEN.split(text))):
        is_token = _SPECIAL_TOKEN.fullmatch(piece)
        if speaker := (_SPEAKER.search if is_token else _SPEAKER.fullmatch)(piece):
            if said and speaker["answers"]:
                break
            asking = bool(speaker["asks"])
        elif asking and not is_token:
            said.append(piece)
    return said


def _by_known_marks(text: str) -> list[str]:
    if not (_OPENING.match(text) or _follows_any_preamble(text)):
        return []
    if not (answer := _ANSWER.search(text)) and not _END_OF_TURN.search(text):
        return []
    opening, *turns = _ASKING.split(text[: answer.start()] if answer else text)
    return list(filter(None, (_END_OF_TURN.split(one, 1)[0].strip() for one in turns or [opening])))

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
_OPENS_A_LINE = re.compile(r"\n(Human|User):")
_END_OF_TURN = re.compile(r"<\|(?:im_end|eot_id|end|endoftext)\|>|<end_of_turn>|</s>")


def _follows_any_preamble(text: str) -> bool:
    """Vicuna's and Anthropic's forms put the system's words first, with no mark."""
    if "USER:" in text:
        return "ASSISTANT:" in text.partition("USER:")[2]
    return "\nAssistant:" in text and bool(_OPENS_A_LINE.search(text.partition("\nAssistant:")[0]))


def prompt_in_transcript(text: Any) -> list[str]:
    """What the user says before the first answer, without the template's words. Nothing for any other text."""
    if type(text) is not str or not (_OPENING.match(text) or _follows_any_preamble(text)):
        return []
    if not (answer := _ANSWER.search(text)) and not _END_OF_TURN.search(text):
        return []
    opening, *turns = _ASKING.split(text[: answer.start()] if answer else text)
    return list(filter(None, (_END_OF_TURN.split(one, 1)[0].strip() for one in turns or [opening])))

"""Completion in bash, which hands over `corpus=v8` as three words and replaces only the last."""

import os

from click.shell_completion import BashComplete, CompletionItem, add_completion_class, split_arg_string


@add_completion_class
class Bash(BashComplete):
    kept = ""

    def get_completion_args(self) -> tuple[list[str], str]:
        end = int(os.environ["COMP_CWORD"]) + 1
        typed = [*split_arg_string(os.environ["COMP_WORDS"]), ""][1:end]
        words: list[str] = []
        for before, word in zip(["", *typed], typed, strict=False):
            words.append(words.pop() + word if words and "=" in (before, word) else word)
        self.kept = words[-1].removesuffix("" if typed[-1] == "=" else typed[-1])
        return words[:-1], words[-1]

    def format_completion(self, item: CompletionItem) -> str:
        return f"{item.type},{item.value.removeprefix(self.kept)}"

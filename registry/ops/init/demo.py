"""The files of a small help-desk corpus, generated from a seed: what `init --demo` takes through to a release."""

import json
import random
from collections import Counter
from pathlib import Path
from typing import Any

from registry.config.yaml_text import dump
from registry.model.errors import Refused
from registry.system.atomic import write_atomic
from registry.system.git import Git

Rows = list[dict[str, Any]]

TASKS = ["export", "rename", "share", "archive", "restore", "duplicate", "lock", "print"]
THINGS = ["an invoice", "a report", "a project", "a calendar", "a contact list", "a dashboard", "a template"]
PLACES = ["on the phone app", "in the browser", "as an administrator", "from a shared folder", "while offline"]
CHANNELS = ["chat", "email", "chat"]
MENUS = ["File", "Actions", "More", "Manage"]
QUIZ = [
    "A customer was charged twice for one order and wants the second payment back. What should the agent do?",
    "Two people edited the same report while offline, and one set of changes has gone. How can they be recovered?",
]
AUTHOR = "registry demo"
COLLECT = '"""Stands for the script that collects the rows from their sources."""\n'
RECIPE_FILE = "conf/corpus/v3.yaml"
RECIPE = """\
description: Help-desk questions and answers, without the chat logs and the quiz question.
parent: v2
files: data/v3.jsonl
build:
  - drop: {source: chat-logs}
    why: Their licence is non-commercial.
  - drop: {hits: true}
limitations:
  filter: The filter that removed personal data from the forum's rows was not kept.
disclosures:
  unchecked: {never: Support staff checked every answer.}
publish: {license: CC-BY-4.0, documents: [cards/v3.md]}
"""
SOURCES: dict[str, dict[str, Any]] = {
    "handbook": {"title": "Support handbook", "license": "CC-BY-4.0", "own": True},
    "forum": {
        "title": "Forum Answers",
        "creator": "the Example Forum",
        "url": "https://example.org/forum",
        "license": "CC-BY-4.0",
    },
    "chat-logs": {"title": "Scraped chat logs", "url": "https://example.org/chats", "license": "CC-BY-NC-4.0"},
    "base-1b": {"title": "Base 1B", "type": "model", "creator": "Example Lab", "license": "Apache-2.0"},
}


def start(folder: Path) -> None:
    if folder.exists() and any(entry.name != ".git" for entry in folder.iterdir()):
        raise Refused(
            "is not empty, and the demo needs a folder of its own", str(folder), hint="registry init demo --demo"
        )
    v1, v2 = _versions()
    _write(folder, {f"conf/source/{name}.yaml": dump(config) for name, config in SOURCES.items()})
    _write(
        folder,
        {
            "scripts/collect.py": COLLECT,
            "data/quiz.jsonl": _jsonl([{"id": f"q{number}", "question": text} for number, text in enumerate(QUIZ)]),
            "conf/benchmark/quiz.yaml": dump({"files": "data/quiz.jsonl", "rows": {"id": "id", "text": "question"}}),
            "conf/policy/default.yaml": dump({"forbid_sources": ["chat-logs"], "benchmarks": ["quiz"]}),
            "conf/layout/chat.yaml": dump({"id": "id", "source": "source", "text": "messages", "facets": ["channel"]}),
            ".gitattributes": "data/** -text\n",
            **_version("v1", v1, "Help-desk questions and answers.", defaults=[{"/layout@rows": "chat"}]),
            **_version("v2", v2, "Adds rows from chat logs and the forum, and rewords some answers.", parent="v1",
                       change={"edited": 12, "added": 61, "order": "kept"}),
        },
    )  # fmt: skip
    Git(folder).run("init", "-q")


def mend(folder: Path) -> None:
    run = {"corpus": "v3", "base": "base-1b", "params": {"epochs": 2, "learning_rate": 0.0002}}
    _write(folder, {RECIPE_FILE: RECIPE, "conf/run/assistant.yaml": dump(run)})


def commit(folder: Path, message: str) -> None:
    git, author = Git(folder), ("-c", f"user.name={AUTHOR}", "-c", "user.email=demo@example.org")
    git.run("-c", "core.excludesFile=", "add", "--all")
    git.run(*author, "commit", "--quiet", "--no-gpg-sign", "--no-verify", "--message", message)


def _versions() -> tuple[Rows, Rows]:
    chance = random.Random(1)
    questions = [(task, thing, place) for task in TASKS for thing in THINGS for place in PLACES]
    chance.shuffle(questions)

    def row(number: int, source: str, verb: str = "click") -> dict[str, Any]:
        task, thing, place = questions[number]
        answer = f"Open it, choose {MENUS[number % len(MENUS)]}, then {verb} {task.title()}. It takes a few seconds."
        return _chat(f"help-{number:03}", source, CHANNELS[number % 3], f"How do I {task} {thing} {place}?", answer)

    origins = [chance.choice(["handbook", "forum"]) for _ in range(200)]
    v1 = [row(number, source) for number, source in enumerate(origins)]
    kept = [row(number, source, "select" if number < 12 else "click") for number, source in enumerate(origins)]
    kept += [row(number, "forum") for number in range(200, 220)]
    leaked = _chat("help-260", "forum", "email", QUIZ[0], "Refund the second payment, and say when it will arrive.")
    return v1, [*kept, *(row(number, "chat-logs") for number in range(220, 260)), leaked]


def _chat(id: str, source: str, channel: str, question: str, answer: str) -> dict[str, Any]:
    messages = [{"role": "user", "content": question}, {"role": "assistant", "content": answer}]
    return {"id": id, "source": source, "channel": channel, "messages": messages}


def _version(name: str, rows: Rows, description: str, **more: Any) -> dict[str, str]:
    config = {
        "description": description,
        "files": f"data/{name}.jsonl",
        "sources": {source: {"rows": number} for source, number in Counter(row["source"] for row in rows).items()},
        "code": ["scripts/collect.py"],
        **more,
        "publish": {"license": "CC-BY-4.0", "documents": [f"cards/{name}.md"]},
    }
    return {f"data/{name}.jsonl": _jsonl(rows), f"conf/corpus/{name}.yaml": dump(config)}


def _jsonl(rows: Rows) -> str:
    return "".join(json.dumps(row) + "\n" for row in rows)


def _write(folder: Path, files: dict[str, str]) -> None:
    for path, text in files.items():
        write_atomic(folder / path, text.encode())

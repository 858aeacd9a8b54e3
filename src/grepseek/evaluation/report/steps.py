"""A conversation as the page shows it: thoughts, commands, passages, and what to highlight."""

import json
import re
import shlex
from collections.abc import Iterator
from itertools import groupby, pairwise
from typing import Any

from grepseek.agent.wire import parse_turn
from grepseek.evaluation.run_folder import Row
from grepseek.search.passage import Passage
from grepseek.search.result import CORPUS_NAME

_NOT_LITERAL = re.compile(
    r"\\[a-zA-Z](?:\{[^}]*\})?|\[[^]]*\]|\{[^}]*\}|\(\?[a-z:]*|\\?[|()+?]|(?<!\\)[.*^$]"
)
_UNICODE_ESCAPE = re.compile(r"\\+u([0-9a-fA-F]{4})")
_TAKES_A_NUMBER = ("-m", "-A", "-B", "-C", "-M", "--max-count")


def steps_of(row: Row) -> dict[str, Any]:
    """The steps come from `messages`, which every kind of row has."""
    steps: list[dict[str, Any]] = []
    for message in row.get("messages") or []:
        content = message["content"] or ""
        if message["role"] == "assistant":
            turn = parse_turn(content)
            steps.append({"thought": turn.reasoning, "command": turn.command, "answer": turn.answer})
            if turn.error is not None:
                steps[-1] |= {"malformed": turn.error, "thought": content}
        elif message["role"] == "tool" and steps:
            steps[-1] |= _output(content) | _highlights(steps[-1]["command"] or "")
    return {"steps": steps, "error": row.get("error"), "sources": row.get("sources")}


def _output(content: str) -> dict[str, Any]:
    try:
        payload = json.loads(content)
        stdout, remarks = payload["stdout"], [payload.get("stderr"), payload.get("notice")]
    except (ValueError, KeyError, TypeError):
        stdout, remarks = content, []
    passages = [Passage.parse(line) for line in stdout.split("\n") if line.strip()]
    return {
        "passages": [[passage.id, passage.title, passage.text] for passage in passages],
        "remarks": [remark for remark in remarks if remark],
    }


def _highlights(command: str) -> dict[str, Any]:
    """The text that the command looked for. Of a regex, its literal parts: a page runs no model's regex."""
    terms: list[str] = []
    for flags, patterns in _searches(command):
        if "v" in flags:
            continue
        for pattern in patterns:
            decoded = _UNICODE_ESCAPE.sub(lambda escape: chr(int(escape[1], 16)), pattern)
            parts = [decoded] if "F" in flags else _NOT_LITERAL.split(decoded)
            terms += [part.replace("\\", "").strip('" ') for part in parts]
    return {"terms": [term for term in terms if len(term) > 1]}


def _searches(command: str) -> Iterator[tuple[str, list[str]]]:
    lexer = shlex.shlex(command, posix=True, punctuation_chars="|")
    lexer.whitespace_split, lexer.commenters = True, ""
    try:
        words = list(lexer)
    except ValueError:
        return
    for _, group in groupby(words, lambda word: word == "|"):
        stage = list(group)
        if stage[0] in ("rg", "grep"):
            flags = "".join(word for word in stage if re.match("-[^-]", word))
            operands = [
                word
                for before, word in pairwise(stage)
                if not word.startswith("-") and word != CORPUS_NAME and before not in _TAKES_A_NUMBER
            ]
            yield flags, operands

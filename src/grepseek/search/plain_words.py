"""A search in plain words, written as a command: it matches every line, and the words are its question."""

import re
import shlex
from collections.abc import Sequence
from typing import NamedTuple

from grepseek.search.command import PROGRAMS, Refusal, parse_list
from grepseek.search.result import CORPUS_NAME

DEFAULT_TOP = 5

_LIKE_A_COMMAND = re.compile(rf"^\s*(?:{'|'.join(PROGRAMS)})\s|\s--?[a-zA-Z]|[|<>;]|{re.escape(CORPUS_NAME)}")
_AS_FOR_THE_PROGRAM = re.compile(rf"-|\.?\.?/|\.$|{re.escape(CORPUS_NAME)}$")


class Find(NamedTuple):
    words: str
    command: str


def command_for(top: int, paths: Sequence[str] = (), *, numbered: bool = False) -> str:
    """Only a `Browser` can run one that has `paths`."""
    return f"rg {'-n ' * numbered}-F -e '' -- {shlex.join(paths or [CORPUS_NAME])} | head -n {top}"


def read_find(command: str) -> Find | None:
    """A model's `find "words" [PATH ...] [| head -n 3]`. None for anything else, such as `find . -name x`."""
    try:
        pipelines = parse_list(command, lambda _: [])
    except Refusal:
        return None
    if len(pipelines) != 1 or pipelines[0].stages[0].argv[0] != "find":
        return None
    (_, *operands), *later = (stage.argv for stage in pipelines[0].stages)
    if not operands or _AS_FOR_THE_PROGRAM.match(operands[0]) or any(one[:1] == "-" for one in operands):
        return None
    is_quoted = command.split(maxsplit=1)[1][0] in "\"'"
    words, paths = (operands[0], operands[1:]) if is_quoted else (" ".join(operands), [])
    search = command_for(DEFAULT_TOP, paths)
    if later:
        search = " | ".join([search.rpartition(" | ")[0], *map(shlex.join, later)])
    return Find(words, search) if words.strip() else None


def is_plain_words(command: str) -> bool:
    """Whether text that was refused as a command was probably meant for `find`."""
    return bool(command.strip()) and not _LIKE_A_COMMAND.search(command)

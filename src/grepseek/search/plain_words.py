"""A search in plain words, written as a command: it matches every line, and the words are its question."""

import re
import shlex
from collections.abc import Sequence
from typing import NamedTuple

from grepseek.search.command.parsing import PROGRAMS, Refusal, parse_list
from grepseek.search.focus import LONGEST_QUESTION, Focus
from grepseek.search.result import CORPUS_NAME, Result

DEFAULT_TOP = 5
EVERY_LINE = "rg -F -e '' -e ''"
"""The empty pattern stands twice, since a model that writes it once means to read a file in order."""

_LIKE_A_COMMAND = re.compile(rf"^\s*(?:{'|'.join(PROGRAMS)})\s|\s--?[a-zA-Z]|[|<>;]|{re.escape(CORPUS_NAME)}")
_AS_FOR_THE_PROGRAM = re.compile(rf"-|\.?\.?/|\.$|{re.escape(CORPUS_NAME)}$")


class Find(NamedTuple):
    words: str
    command: str

    @property
    def as_phrase(self) -> str:
        """For a searcher that takes no question. Assisted search loosens an absent phrase to its words."""
        return self.command.replace(EVERY_LINE, f"rg -i -F -e {shlex.quote(self.words)}", 1)

    def focus(self, otherwise: Focus) -> Focus:
        return otherwise._replace(question=self.words[:LONGEST_QUESTION])


def command_for(top: int, paths: Sequence[str] = (), *, numbered: bool = False) -> str:
    """Only a `Browser` can run one that has `paths`."""
    return f"{EVERY_LINE}{' -n' * numbered} -- {shlex.join(paths or [CORPUS_NAME])} | head -n {top}"


def ranked_or_error(result: Result) -> Result:
    """For the result of a `Find`. Run exactly, its command gives lines that have nothing of its words."""
    if result.route == "assisted" or result.stderr or result.timed_out:
        return result
    return Result(stderr=b"find cannot give that here. Use it alone or with head, or use rg.", exit_code=2)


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
    if later and later[0][0] == "head":
        search = search.rpartition(" | ")[0]
    search = " | ".join([search, *map(shlex.join, later)])
    return Find(words, search) if words.strip() else None


def is_plain_words(command: str) -> bool:
    """Whether text that was refused as a command was probably meant for `find`."""
    return bool(command.strip()) and not _LIKE_A_COMMAND.search(command)

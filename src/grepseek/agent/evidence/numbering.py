"""Giving each passage that a model is shown the number by which an answer cites it."""

import json
import re
from collections.abc import Iterable
from dataclasses import replace
from itertools import zip_longest

from grepseek.agent.evidence.marks import CITATIONS, footnotes_set_apart, in_other_brackets
from grepseek.agent.tool_message import ToolMessage
from grepseek.agent.trajectory import Source
from grepseek.models import Ruler, Settings
from grepseek.search import Result
from grepseek.text import SOURCE_SUFFIXES, Passage, source_of, with_place

_NUMBER = re.compile(r"^\[(\d{1,9})\] ", re.M)
_AT_THE_START = re.compile(f"^{CITATIONS.pattern}", re.M)
_NOT_CITABLE = "This output has no numbers, so it cannot be cited. Only whole, unchanged lines get one."


class PassageNumbering:
    """A passage keeps its number for a whole conversation. `earlier` has each earlier question's passages."""

    def __init__(self, earlier: Iterable[list[Source]] = ()) -> None:
        self.shown: list[Source] = []
        """Those that this question's searches have shown."""
        self.citable: dict[int, Source] = {}
        self._unread: set[int] = set()
        passages = [passage for of_one_question in earlier for passage in of_one_question]
        self._last = max((passage["number"] for passage in passages), default=0)
        # Questions that were asked apart use the same numbers for different passages.
        unclear = {
            each["number"] for each in passages if self.citable.setdefault(each["number"], each) != each
        }
        for number in unclear:
            del self.citable[number]

    def tool_message(self, command: str, result: Result, settings: Settings, ruler: Ruler) -> ToolMessage:
        """With its passages numbered. Only those that outlast its cut become citable."""
        if result.timed_out or not result.form.is_verbatim:
            message = ToolMessage.of(command, result, settings, ruler)
            # Only our own numbers may start a line.
            stdout = _AT_THE_START.sub(lambda found: in_other_brackets(found[0]), message.stdout)
            message = replace(message, stdout=stdout)
            return message.with_notice(_NOT_CITABLE) if message.stdout and not result.timed_out else message
        numbers = {_identity(passage): number for number, passage in self.citable.items()}
        last = self._last
        lines: list[tuple[str, Source | None]] = []
        for line, passage in zip_longest(result.stdout.decode(errors="replace").split("\n"), result.hits):
            if passage is None or not any(map(str.isalnum, passage.readable())):
                lines.append((line, None))
                continue
            source = source_of(passage)
            number = numbers.setdefault(_identity(source), last + 1)
            last = max(last, number)
            lines.append((f"[{number}] {_as_shown(passage)}", {"number": number, **source}))
        numbered = replace(result, stdout="\n".join(line for line, _ in lines).encode(), placed_by=())
        message = ToolMessage.of(command, numbered, settings, ruler)
        for _, kept in lines[: len(message.lines)]:
            if kept is not None and kept not in self.shown:
                self.shown.append(kept)
                self._unread |= {kept["number"]} - self.citable.keys()
                self.citable[kept["number"]] = kept
                self._last = max(self._last, kept["number"])
        return message

    def take_note_of(self, results: Iterable[str]) -> None:
        """`results` are the newest tool messages as they were sent, which may be cut to fit the context."""
        if self._unread:
            outputs = "\n".join(json.loads(result)["stdout"] for result in results)
            cut = self._unread - set(map(int, _NUMBER.findall(outputs)))
            self.shown = [passage for passage in self.shown if passage["number"] not in cut]
            self.citable = {number: each for number, each in self.citable.items() if number not in cut}
            self._unread.clear()


def _as_shown(passage: Passage) -> str:
    """A footnote's mark gets other brackets, so that the model does not take it for a passage's number."""
    line = with_place(passage)
    if passage.file.rpartition(".")[2] in SOURCE_SUFFIXES:
        return line
    text = passage.readable()
    return footnotes_set_apart(text) + line[len(text) :]


def _identity(source: Source) -> tuple[object, ...]:
    return tuple(item for item in sorted(source.items()) if item[0] != "number")

"""Cuts a stream of blocks into passages, each with the headings and the table that it stands under."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from grepseek.corpus.documents.document import (
    LINE,
    PARAGRAPH,
    Aside,
    Block,
    Code,
    Heading,
    Record,
    Row,
    Section,
    Table,
    Text,
    clean,
    is_plain,
    visible,
)
from grepseek.text import AFTER_THE_LAST_STOP, ANY_STOP, UNSPACED

PASSAGE_BYTES = 800
"""About 130 English words, or 260 Chinese characters."""

_LONGEST_HEADING, _LONGEST_CAPTION, _LONGEST_HEADER = 150, 200, 400
_MOST_HELD = 20 * PASSAGE_BYTES
# In the text that is held, a newline is a break that becomes a space. This one cannot be in clean text.
_KEPT_BREAK = "\x01"
_BREAKS = "\n" + _KEPT_BREAK
# Where to end a passage, best first. `.*` makes each match the last one in its stretch.
_ENDS = [
    re.compile(f".*(?:{end})", re.DOTALL)
    for end in ("\n\n|\x01\x01", "\x01", ANY_STOP, "\n", "[，；、]", " ")
]
_STARTS = [re.compile(start) for start in (f"\n\n|{ANY_STOP}", r"\s|[，；、]")]
# The punctuation and the full-width forms that go with such scripts take no spaces either.
_UNSPACED = UNSPACED + "\u3000-\u303f\uf900-\ufaff\uff00-\uff9f"
_WRAP_INSIDE_UNSPACED_TEXT = re.compile(f"\n(?<=[{_UNSPACED}]\n)(?=[{_UNSPACED}])")
_SOFT_HYPHEN_AT_A_WRAP = re.compile(r"\xad[ \t]*\n[ \t]*(\S+)[ \t]*")
_TOTAL = re.compile(
    r"(?=[A-Z])(?i:(?:sub-?|grand )?total|net|(?:amount|balance) due|(?:closing|ending) balance)\b[^\x01]*\d"
)
_LAST_SENTENCE = re.compile(AFTER_THE_LAST_STOP)


class CutPassage(NamedTuple):
    section: Section
    headings: tuple[str, ...]
    number: int
    text: str
    table: str = ""
    asides: tuple[Aside, ...] = ()
    title: str = ""


def cut(blocks: Iterable[Block]) -> Iterator[CutPassage]:
    cutter = _Cutter()
    for block in blocks:
        cutter.add(block)
        if cutter.done:
            yield from cutter.done
            cutter.done.clear()
    cutter.add(Section())
    yield from cutter.done


class _Cutter:
    def __init__(self) -> None:
        self.done: list[CutPassage] = []
        self._section = Section()
        self._headings: list[Heading] = []
        self._is_heading_shown = True
        self._text = ""
        self._starts: list[int] = []
        self._pieces: list[tuple[int, str]] = []
        """The number of the block at each of `_starts`, and what describes its table."""
        self._asides: list[tuple[int, Aside]] = []
        self._table = self._last_prose = ""

    def add(self, block: Block) -> None:
        if isinstance(block, Text):
            if text := _clean_lines(block.text):
                self._end_table()
                self._hold(block.number, text, block.after if self._last_prose else _KEPT_BREAK)
                # A table's name and its units may be short paragraphs of their own.
                is_one = block.after != PARAGRAPH or len(self._last_prose + text) < _LONGEST_CAPTION
                self._last_prose = f"{self._last_prose[-400:]} {text}" if is_one else text
        elif isinstance(block, Row):
            if text := clean(block.text):
                self._hold(block.number, text, _KEPT_BREAK)
        elif isinstance(block, Record):
            self._add_record(block)
        elif isinstance(block, Code):
            self._end_table()
            text = block.text if is_plain(block.text.replace("\n", "")) else visible(block.text)
            self._hold(block.number, text.replace("\n", _KEPT_BREAK), block.after and _KEPT_BREAK)
            self._last_prose = ""
        elif isinstance(block, Heading):
            self._add_heading(block)
        elif isinstance(block, Table):
            self._start_table(block)
        elif isinstance(block, Aside):
            self._asides.append((len(self._text), block))
        else:
            self._cut_held()
            if not block.keeps_headings:
                self._close_headings(0)
            self._section, self._table, self._last_prose = block, "", ""

    def _add_record(self, record: Record) -> None:
        self._cut_held()
        first = len(self.done)
        self._hold(record.number, clean(record.text), LINE)
        self._cut_held()
        if record.title:
            self.done[first:] = [each._replace(title=record.title) for each in self.done[first:]]

    def _add_heading(self, heading: Heading) -> None:
        text = clean(heading.text)
        if len(text) > _LONGEST_HEADING:
            self.add(Heading(heading.number, _shortened(text, _LONGEST_HEADING), heading.level))
            self.add(Text(heading.number, text))
            return
        self._cut_held()
        self._close_headings(heading.level)
        self._table = self._last_prose = ""
        if text:
            self._headings.append(Heading(heading.number, text, heading.level))
            self._is_heading_shown = False

    def _close_headings(self, level: int) -> None:
        # One with no text under it would be in no passage.
        if not self._is_heading_shown and self._headings[-1].level >= level:
            self._hold(self._headings[-1].number, self._headings[-1].text, LINE)
            self._cut_held()
        self._headings = [each for each in self._headings if each.level < level]

    def _start_table(self, table: Table) -> None:
        caption = table.caption
        if caption is None:
            found = _LAST_SENTENCE.match(clean(self._last_prose[-2 * _LONGEST_CAPTION :]))
            caption = found[1] if found and len(found[1]) <= _LONGEST_CAPTION else ""
        self._end_table()
        parts = _shortened(clean(caption), _LONGEST_CAPTION), _shortened(clean(table.header), _LONGEST_HEADER)
        self._table, self._last_prose = " ".join(filter(None, parts)), ""

    def _end_table(self) -> None:
        if self._table:
            # A passage that is labelled with a table must not go on into another.
            self._cut_held(until_table_ends=True)
            self._table = ""

    def _hold(self, number: int, text: str, after: str) -> None:
        if self._text:
            self._text += after
        self._starts.append(len(self._text))
        self._pieces.append((number, self._table))
        self._text += text
        if len(self._text) > _MOST_HELD:
            self._cut_held(keep_last=True)

    def _cut_held(self, *, keep_last: bool = False, until_table_ends: bool = False) -> None:
        text, start = self._text, 0
        at = counted = number = -1
        while start < len(text):
            piece = bisect_right(self._starts, start) - 1
            if piece != at:
                at, counted, number = piece, self._starts[piece], self._pieces[piece][0]
            if number and start > counted:
                number += text.count("\n", counted, start) + text.count(_KEPT_BREAK, counted, start)
                counted = start
            if text[start] in _BREAKS:
                start += 1
                continue
            window = text[start : start + PASSAGE_BYTES]
            if not window.isascii():
                window = window.encode()[:PASSAGE_BYTES].decode(errors="ignore")
            is_last, table = start + len(window) == len(text), self._pieces[at][1]
            if is_last and (keep_last or (until_table_ends and not table)):
                self._keep(start, at, number)
                return
            passage = window if is_last else window[: _end_of_passage(window)]
            # A total stays with some of the rows that it adds up.
            while not is_last and passage[-1] == _KEPT_BREAK and _TOTAL.match(text, start + len(passage)):
                if (end := passage.rfind(_KEPT_BREAK, 0, -1)) < len(window) // 4:
                    break
                passage = passage[: end + 1]
            self._emit(number, passage, table, start)
            start += len(passage)
            if not is_last:
                start -= _overlap(passage, len(window))
        self._text, self._starts, self._pieces, self._asides = "", [], [], []

    def _keep(self, start: int, piece: int, number: int) -> None:
        self._text = self._text[start:]
        self._starts = [0, *(each - start for each in self._starts[piece + 1 :])]
        self._pieces = [(number, self._pieces[piece][1]), *self._pieces[piece + 1 :]]
        self._asides = [(end - start, aside) for end, aside in self._asides if end > start]

    def _emit(self, number: int, passage: str, table: str, start: int) -> None:
        if text := _as_shown(passage):
            asides = tuple(aside for end, aside in self._asides if start < end <= start + len(passage))
            headings = tuple([each.text for each in self._headings])
            self.done.append(CutPassage(self._section, headings, number, text, table, asides))
            self._is_heading_shown = True


def _clean_lines(text: str) -> str:
    if "\n" not in text:
        return clean(text)
    if "\xad" in text:
        text = _SOFT_HYPHEN_AT_A_WRAP.sub(r"\1\n", text)
    return "\n".join(map(clean, text.split("\n"))) if not text.isspace() else ""


def _shortened(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


def _end_of_passage(window: str) -> int:
    for end in _ENDS:
        if found := end.match(window, len(window) // 2):
            return found.end()
    return len(window)


def _overlap(passage: str, full_length: int) -> int:
    """How much of its end the next passage repeats: a sixteenth to a fifth of a full passage."""
    least, most = full_length // 16, full_length // 5
    # A row or a line of code is never repeated in part.
    last_line = len(passage) - 1 - passage.rfind(_KEPT_BREAK)
    if last_line < most:
        return last_line
    for start in _STARTS:
        if found := start.search(passage, len(passage) - most, len(passage) - least):
            return len(passage) - found.end()
    return most


def _as_shown(passage: str) -> str:
    if not passage.isascii():
        passage = _WRAP_INSIDE_UNSPACED_TEXT.sub("", passage)
    text = " ".join(filter(None, passage.split("\n")))
    return text.replace(_KEPT_BREAK, "\n").rstrip()

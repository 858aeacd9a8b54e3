"""What every reader makes of a file: a stream of blocks, in the order in which a person reads them.

A block's `number` is its line in the file (or its row, or its paragraph), and 0 where the format has none.
A reader need not `clean` the text of a block.
"""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from grepseek.corpus.documents.unreadable import Unreadable as Unreadable

JOINED, LINE, PARAGRAPH = "", "\n", "\n\n"
"""What may come before a text, from no break at all to the strongest."""
ONLY_IMAGES = "images and no text; save it as a PDF, whose scans are read"
_NAMES_SHOWN = 5

# Controls, soft hyphens, zero-width spaces and byte-order marks would keep a word from being found.
_INVISIBLE = re.compile(
    r"[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\xad\u200b\u2060-\u2064\ufeff\ufffe\ud800-\udfff]"
)
_COLOUR_CODE = re.compile(r"\x1b\[[0-9;]*m")
_ODD_SPACE = re.compile(r"\s{2,}|[^\S ]")
# Composing a run of accents takes the square of its length, so text is composed in pieces. A piece goes on
# over whatever could join its last letter, which is a mark or a part of a Korean syllable.
_PIECE_TO_COMPOSE = re.compile(r".{1,300}(?:[^\w\x00-\u02ff]|[\u1160-\u11ff]){0,100}", re.DOTALL)
_LIGATURE = re.compile(r"[\ufb00-\ufb06]")


@dataclass(frozen=True, slots=True)
class ReadOptions:
    fields: Sequence[str] = ()
    """Those to keep of a record. None at all means every one."""
    encoding: str | None = None
    """Of text that is not UTF-8 and has no mark."""
    with_secrets: Sequence[str] = ()
    """The files whose secrets the user has asked for."""


@dataclass(slots=True)
class Section:
    """Starts a stretch that no passage crosses, such as a slide, a sheet, a message or a cell."""

    place: Mapping[str, int | str] = field(default_factory=dict)
    """As in {"slide": 3} or {"sheet": "Costs"}."""
    title: str = ""
    """In place of the document's."""
    keeps_headings: bool = False
    """The headings before it still hold, as for a notebook's cell."""


@dataclass(slots=True)
class Heading:
    """Starts a passage, and holds until the next one of its level or a lower one."""

    number: int
    text: str
    level: int = 1


@dataclass(slots=True)
class Text:
    """Prose. Each newline in it counts as a line of the file."""

    number: int
    text: str
    after: str = PARAGRAPH


@dataclass(slots=True)
class Code:
    """Text that keeps its line breaks and indentation. A long one may come in parts, `JOINED`."""

    number: int
    text: str
    after: str = PARAGRAPH


@dataclass(slots=True)
class Table:
    """Describes the `Row`s that follow it to each passage that holds some. It is not itself text."""

    header: str
    caption: str | None = None
    """By default it is the sentence before the table, if that is short."""


@dataclass(slots=True)
class Row:
    number: int
    text: str


@dataclass(slots=True)
class Record:
    """Shares its passage with nothing else, and is cut only if it is too long for one."""

    number: int
    text: str
    title: str = ""
    """In place of the section's or the document's."""
    names: Sequence[str] = ()
    """Of all its columns, even the empty ones. The rows of one table share one list."""


@dataclass(slots=True)
class Aside:
    """More words by which the passage that holds the text just before it is found."""

    label: str
    text: str


Block = Section | Heading | Text | Code | Table | Row | Record | Aside


@dataclass(slots=True)
class Scans:
    """The pictures and scanned pages of one file and of all that is inside it. OCR is slow, so it waits."""

    cache: Path | None = None
    """Where recognised pages are kept. With none, they are only counted."""
    languages: Sequence[str] = ()
    """The paths of Tesseract's models, besides English."""
    on_pages: Callable[[int], None] = lambda _: None
    """It is told how many more are done, and may raise a `BaseException` to stop the work."""
    count: int = 0
    keys: list[str] = field(default_factory=list)
    """The names of the files in the cache that were used."""


@dataclass(slots=True)
class Document:
    """What a reader is given. It yields the blocks, and fills in the last three fields as it goes."""

    path: Path
    fields: Sequence[str]
    encoding: str | None
    keeps_secrets: bool
    scans: Scans = field(default_factory=Scans)
    shown_title: str = ""
    """The `title` with any key taken out. It is read as each passage is written, and no reader sets it."""
    title: str = ""
    """It holds from the next block on. The file's name stands in for none, or for one that says nothing."""
    problem: str = ""
    """Why a part of the file is missing. Read after the last block."""
    left_out: str = ""
    """Which secrets its reader passed over. Read after the last block."""


def titled(document: Document, blocks: Iterable[Block]) -> Iterator[Block]:
    """A heading at the very start is the title."""
    for at, block in enumerate(blocks):
        if at == 0 and isinstance(block, Heading):
            document.title = block.text
        yield block


def visible(text: str) -> str:
    """One spelling for text that looks the same."""
    text = _LIGATURE.sub(lambda found: unicodedata.normalize("NFKC", found[0]), text)
    pieces = _PIECE_TO_COMPOSE.findall(_INVISIBLE.sub("", _COLOUR_CODE.sub("", text)))
    return "".join([unicodedata.normalize("NFC", piece) for piece in pieces])


def is_plain(line: str) -> bool:
    """Whether `visible` has nothing to mend. Most text is so, and the check costs a tenth of mending."""
    return line.isprintable() and unicodedata.is_normalized("NFKC", line)


def clean(text: str) -> str:
    """`visible`, on one line and with single spaces."""
    if not is_plain(text):
        text = visible(text)
    elif "  " not in text:
        return text.strip()
    # A list of millions of words would take ten times their size.
    return " ".join(text.split()) if len(text) < 100_000 else _ODD_SPACE.sub(" ", text).strip()


def some_names(names: Sequence[object]) -> str:
    """As in "a, b, c, d, e and 20 more"."""
    more = f" and {len(names) - _NAMES_SHOWN:,} more" if len(names) > _NAMES_SHOWN else ""
    return ", ".join(map(str, names[:_NAMES_SHOWN])) + more


def some_of(numbers: list[int], unit: str) -> str:
    """As in "page 3" or "lines 1, 2, 3, 4, 5 and 20 more"."""
    return f"{unit}{'s' if len(numbers) > 1 else ''} {some_names(numbers)}"

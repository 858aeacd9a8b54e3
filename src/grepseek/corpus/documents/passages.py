"""Writes one file's passages as corpus lines, and turns whatever goes wrong into a cause."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby
from pathlib import Path, PurePosixPath
from typing import BinaryIO

from grepseek.base import Undecodable
from grepseek.corpus.documents.cutting import CutPassage, cut
from grepseek.corpus.documents.document import Block, Document, ReadOptions, Section, Unreadable, clean
from grepseek.corpus.documents.readers.allowance import Allowance, PastLimit, allowance_for
from grepseek.corpus.documents.readers.file_types import read_blocks
from grepseek.corpus.documents.redaction import label_without_keys, redacted
from grepseek.search import Why
from grepseek.text import corpus_line, with_labels

_LONGEST_TITLE = 150
_SAYS_NOTHING = re.compile(
    r"((new|untitled|word|pdf|html|powerpoint|blank) )?"
    r"(untitled|document|dokument|presentation|slide|page|book|title|no title"
    r"|about:blank|unknown|none|default|\(anonymous\))[ -]?\d*"
    r"|microsoft \w+ - .*|.*\.(docx?|dvi|tex|pdf|indd|html?|rtf|pptx?|xlsx?)|\W*",
    re.IGNORECASE,
)
# A long title is on every one of the many passages that it makes.
_clean_title = lru_cache(maxsize=16)(clean)


@dataclass(slots=True)
class ReadOutcome:
    size: int = 0
    """Of the lines written, in bytes."""
    passages: int = 0
    problem: str = ""
    """Why all or some of the file is not in them."""
    passing: bool = False
    """The problem may go away with no change to the file."""
    left_out: str = ""
    """Which secrets were taken out of it."""


def stored_name(name: str) -> str:
    """A file's name as its passages have it. Bytes that are not UTF-8 become escapes."""
    return name.encode(errors="surrogateescape").decode(errors="backslashreplace")


def read_file(path: Path, name: str, options: ReadOptions, out: BinaryIO) -> ReadOutcome:
    """Write a file's corpus lines, in which it is called `name`.

    What comes before a fault is kept, unless the file costs more than its allowance.
    """
    outcome, start = ReadOutcome(), out.tell()
    try:
        size = path.stat().st_size
    except OSError as error:
        _note_not_opened(outcome, error)
        return outcome
    document = Document(path, options.fields, options.encoding, keeps_secrets=name in options.with_secrets)
    file = stored_name(name)
    stem = clean(PurePosixPath(file).stem)
    try:
        with allowance_for(size) as allowance:
            for passage in cut(_guarded(document, size, allowance, outcome)):
                outcome.passages += 1
                title = _telling(document.shown_title) or stem
                outcome.size += out.write(_line(file, outcome.passages, passage, title))
                allowance.check_text(outcome.size)
    except PastLimit as cause:
        out.seek(start)
        out.truncate()
        return ReadOutcome(problem=str(cause))
    return outcome


# A generator, so that a fault in writing, such as a full disk, is never blamed on the file.
def _guarded(document: Document, size: int, allowance: Allowance, outcome: ReadOutcome) -> Iterator[Block]:
    """The blocks up to any fault, which is then noted in `outcome`."""

    def note(why: Why) -> None:
        outcome.left_out = why

    has_started = has_ended = False
    title = ""
    try:
        blocks = read_blocks(document, size)
        for block in blocks if document.keeps_secrets else redacted(blocks, note):
            if document.title is not title:
                title = document.title
                document.shown_title = title if document.keeps_secrets else label_without_keys(title, note)
            has_started = has_started or not isinstance(block, Section)
            allowance.spend(1)
            yield block
        outcome.problem, has_ended = document.problem, True
        outcome.left_out = outcome.left_out or document.left_out
    except (Unreadable, Undecodable) as cause:
        outcome.problem = str(cause)
    except OSError as error:
        _note_not_opened(outcome, error)
    except (ImportError, PastLimit):
        raise
    except Exception as error:
        # A parser can fail in any way on a damaged file, and one file must not stop a build.
        outcome.problem = f"it is broken ({type(error).__name__}: {str(error)[:200]})"
    if outcome.problem and has_started and not has_ended:
        outcome.problem = f"only its start was read: {outcome.problem}"


def _note_not_opened(outcome: ReadOutcome, error: OSError) -> None:
    outcome.problem = f"it cannot be opened ({error.strerror or error})"
    outcome.passing = not isinstance(error, PermissionError)


def _line(file: str, count: int, passage: CutPassage, document_title: str) -> bytes:
    title = (_clean_title(passage.title or passage.section.title) or document_title)[:_LONGEST_TITLE]
    fields = {"file": file, **passage.section.place}
    if passage.number or not passage.section.place:
        fields["line"] = passage.number or 1
    return corpus_line(f"{file}#{count}", title, _text(title, passage), fields)


@lru_cache(maxsize=16)
def _telling(title: str) -> str:
    return "" if _SAYS_NOTHING.fullmatch(title := clean(title)) else title


def _text(title: str, passage: CutPassage) -> str:
    headings = passage.headings[1:] if passage.headings[:1] == (title,) else passage.headings
    asides = [
        (label, "; ".join(dict.fromkeys(clean(aside.text) for aside in alike)))
        for label, alike in groupby(passage.asides, lambda aside: aside.label)
    ]
    return with_labels(headings, passage.table, passage.text, asides)

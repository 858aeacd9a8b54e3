"""Writes one file's text and its passages, and turns whatever goes wrong into a cause."""

import os
from collections import deque
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import groupby
from pathlib import Path, PurePosixPath
from typing import BinaryIO

from grepseek.base import Cancelled, Undecodable, naming, stamp_of
from grepseek.corpus.documents.cutting import CutPassage, cut
from grepseek.corpus.documents.document import Block, Document, ReadOptions, Scans, Section, clean
from grepseek.corpus.documents.plain_text import TextWriter, copy_own_lines, new_text
from grepseek.corpus.documents.readers.allowance import Allowance, PastLimit, allowance_for
from grepseek.corpus.documents.readers.file_types import (
    has_a_record_a_line,
    has_own_lines,
    read_blocks,
)
from grepseek.corpus.documents.readers.members import MemberName, cause_of
from grepseek.corpus.documents.redaction import label_without_keys, redacted, secret_by_content
from grepseek.corpus.documents.titles import telling_title
from grepseek.search import DocumentRecord, Why
from grepseek.text import corpus_line, stored_name, with_labels

_LONGEST_TITLE = 150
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
    text_size: int | None = None
    """None if it has no text."""
    places: str = ""
    scans: int = 0
    """How many pictures and pages need OCR."""

    def recorded_in(self, record: DocumentRecord) -> DocumentRecord:
        return record._replace(
            size=self.size,
            passages=self.passages,
            text_size=self.text_size,
            places=self.places,
            problem=self.problem,
            left_out=str(self.left_out),
            scans=self.scans,
        )


def read_file(
    path: Path, name: str, options: ReadOptions, out: BinaryIO, draft: str, scans: Scans | None = None
) -> ReadOutcome:
    """Write a file's corpus lines, in which it is called `name`, and make `draft` a file of its text.

    What comes before a fault is kept, unless the file costs more than its allowance.
    """
    outcome, start = ReadOutcome(), out.tell()
    try:
        status = path.stat()
    except OSError as error:
        _note_not_opened(outcome, error)
        return outcome
    document = Document(
        path, options.fields, options.encoding, name in options.with_secrets, scans or Scans()
    )
    if not document.keeps_secrets and (why := secret_by_content(path)):
        return ReadOutcome(left_out=why)
    try:
        with naming(draft):
            has_text = _write(document, status.st_size, stored_name(name), outcome, out, Path(draft))
        outcome.scans = document.scans.count
    except PastLimit as cause:
        out.seek(start)
        out.truncate()
        outcome, has_text = ReadOutcome(problem=str(cause)), False
    # The text would keep the fields that were meant to be dropped.
    if has_text and not options.fields:
        os.utime(draft, ns=(status.st_atime_ns, status.st_mtime_ns))  # for `ls -t` and `find -newer`
        outcome.text_size = stamp_of(draft)[0]
    else:
        Path(draft).unlink(missing_ok=True)
    return outcome


def _write(
    document: Document, size: int, file: str, outcome: ReadOutcome, out: BinaryIO, draft: Path
) -> bool:
    """Returns whether the file has a text."""
    stem, is_own, unread = clean(PurePosixPath(file).stem), has_own_lines(document.path), replace(document)
    with allowance_for(size) as allowance, ExitStack() as stack:
        blocks = _guarded(document, size, allowance, outcome)
        writer = None if is_own else TextWriter(stack.enter_context(new_text(draft)))
        if writer:
            blocks = (block for block in writer.passing(blocks) if type(block) is not MemberName)
        for passage in cut(blocks):
            outcome.passages += 1
            title = telling_title(document.shown_title) or stem
            outcome.size += out.write(_line(file, outcome.passages, passage, title))
            allowance.check_text(outcome.size)
    if not outcome.passages and (outcome.problem or outcome.left_out):
        return False
    if writer is not None:
        outcome.places = writer.places.write()
        return True
    try:
        _write_own_lines(unread, size, outcome, draft)
    except (Undecodable, FileNotFoundError, PermissionError):
        outcome.problem, outcome.passing = "it changed while it was being read", True
        return False
    return True


def _write_own_lines(document: Document, size: int, outcome: ReadOutcome, draft: Path) -> None:
    """Less every line that its reader did not judge, and less every secret."""
    judged = None
    if outcome.problem or outcome.left_out == Why.PasswordRows:
        numbers = {getattr(block, "number", 0) for block in _read_again(document, size, ReadOutcome())}
        judged = numbers if has_a_record_a_line(document.path) else range(max(numbers, default=0) + 1)
    with new_text(draft) as text:
        had_key = copy_own_lines(document, text, judged)
    if outcome.left_out and _still_has_a_secret(document, size, draft):
        # Only its reader knows where that is, so the text is what the reader gives.
        with new_text(draft) as text:
            writer = TextWriter(text, keeps_lines=True)
            deque(writer.passing(_read_again(document, size, ReadOutcome())), 0)
        outcome.places = writer.places.write()
    elif had_key:
        outcome.left_out = outcome.left_out or Why.KeyInDocument


def _still_has_a_secret(document: Document, size: int, draft: Path) -> bool:
    named = draft.rename(f"{draft}{document.path.suffix}")  # The suffix chooses the reader.
    try:
        deque(_read_again(replace(document, path=named), size, outcome := ReadOutcome()), 0)
    finally:
        named.rename(draft)
    return bool(outcome.left_out or outcome.problem)


def _read_again(document: Document, size: int, outcome: ReadOutcome) -> Iterator[Block]:
    with allowance_for(size) as allowance:
        yield from _guarded(replace(document), size, allowance, outcome)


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
    except OSError as error:
        _note_not_opened(outcome, error)
    except (Cancelled, ImportError, PastLimit):
        raise
    except Exception as error:
        outcome.problem = cause_of(error)
    if outcome.problem and has_started and not has_ended:
        outcome.problem = f"only its start was read: {outcome.problem}"


def _note_not_opened(outcome: ReadOutcome, error: OSError) -> None:
    outcome.problem = f"it cannot be opened ({error.strerror or error})"
    outcome.passing = not isinstance(error, PermissionError)


def _line(file: str, count: int, passage: CutPassage, document_title: str) -> bytes:
    title = (_clean_title(passage.title or passage.section.title) or document_title)[:_LONGEST_TITLE]
    fields = {"file": file, **passage.section.place}
    if passage.number or passage.section.place.keys() <= {"member"}:
        fields["line"] = passage.number or 1
    return corpus_line(f"{file}#{count}", title, _text(title, passage), fields)


def _text(title: str, passage: CutPassage) -> str:
    headings = passage.headings[1:] if passage.headings[:1] == (title,) else passage.headings
    asides = [
        (label, "; ".join(dict.fromkeys(clean(aside.text) for aside in alike)))
        for label, alike in groupby(passage.asides, lambda aside: aside.label)
    ]
    return with_labels(headings, passage.table, passage.text, asides)

"""What all formats of mail share: the order of a message's blocks, and the account of what was lost."""

import io
import mimetypes
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import PurePosixPath

from grepseek.corpus.documents.document import Block, Document, Section, Text, some_of
from grepseek.corpus.documents.readers.file_types import ZIPPED_DOCUMENTS, is_code, is_prose
from grepseek.corpus.documents.readers.members import Member, Members
from grepseek.corpus.documents.readers.text import text_blocks

HEADERS = ("From", "To", "Cc", "Date", "Subject")

# These would stand in the middle of a phrase that is wrapped.
_QUOTE_MARKS = re.compile(r"^(?:> ?)+", re.MULTILINE)
_OFFICE, _OPEN = "application/vnd.openxmlformats-officedocument", "application/vnd.oasis.opendocument"
# Python's own table lacks these. The system's is not used, since it differs between machines.
_SUFFIXES = {
    **{kind: suffix for suffix, kind in reversed(mimetypes.MimeTypes().types_map[True].items())},
    f"{_OFFICE}.wordprocessingml.document": ".docx",
    f"{_OFFICE}.spreadsheetml.sheet": ".xlsx",
    f"{_OFFICE}.presentationml.presentation": ".pptx",
    f"{_OPEN}.text": ".odt",
    f"{_OPEN}.spreadsheet": ".ods",
    f"{_OPEN}.presentation": ".odp",
    "application/vnd.ms-excel": ".xls",
    "application/vnd.ms-powerpoint": ".ppt",
    "application/vnd.ms-outlook": ".msg",
    "application/epub+zip": ".epub",
    "application/x-zip-compressed": ".zip",
    "application/rtf": ".rtf",
    "text/rtf": ".rtf",
    "text/markdown": ".md",
    "image/jpg": ".jpg",
    "image/webp": ".webp",
    "multipart/signed": ".eml",
    "text/plain": "",
    "application/octet-stream": "",
}


class Messages:
    """Those of one file."""

    def __init__(self, document: Document) -> None:
        self._document, self._members = document, Members(document)
        self._lost: dict[str, dict[int, None]] = {}
        self._number = 0
        self._attached: list[Member] = []

    def blocks(self, number: int, subject: str, body: Iterable[Block]) -> Iterator[Block]:
        """`body` calls `attach` and `lose` as it goes."""
        self._number, self._attached = number, []
        yield Section({"message": number}, subject)
        yield from body
        yield from self._members.blocks(self._attached, {"message": number})

    def attach(self, name: str, kind: str, content: bytes) -> None:
        """`kind` is its content type, which counts only if its name does not say how to read it."""
        suffix = ""
        if not (is_prose(name) or is_code(name) or name.lower().endswith((".txt", *ZIPPED_DOCUMENTS))):
            suffix = ".pdf" if content.startswith(b"%PDF-") else _SUFFIXES.get(kind, "")
        if suffix and not PurePosixPath(name).suffix:
            name = f"{name or 'attachment'}{suffix}"
        self._attached.append(Member(name or "attachment", len(content), [content], suffix))

    def miss(self, name: str, cause: str) -> None:
        """Of an attachment."""
        self._members.miss(name or "attachment", cause, {"message": self._number})

    def lose(self, cause: str) -> None:
        self._lost.setdefault(cause, {})[self._number] = None

    def report(self) -> None:
        lost = [f"{some_of(list(numbers), 'message')}: {cause}" for cause, numbers in self._lost.items()]
        self._document.problem = "; ".join(lost)
        self._members.report()


def header_line(headers: Mapping[str, str]) -> Iterator[Block]:
    if shown := [f"{name}: {value}" for name, value in headers.items() if value]:
        # The newline keeps the body's first line from passing for the rest of a wrapped one.
        yield Text(0, "; ".join(shown) + "\n")


def attached_line(name: str) -> Iterator[Block]:
    if name:
        yield Text(0, f"Attached: {name}\n")


def plain_body(text: str) -> Iterator[Block]:
    return text_blocks(io.StringIO(_QUOTE_MARKS.sub("", text)), 0)

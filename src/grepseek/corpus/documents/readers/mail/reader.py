"""Mail: one message in a .eml file, or many in a .mbox."""

import codecs
import io
import mailbox
import quopri
import re
from collections.abc import Iterator
from contextlib import closing
from email import policy
from email.feedparser import BytesFeedParser
from email.headerregistry import BaseHeader, HeaderRegistry
from email.message import EmailMessage
from functools import partial
from typing import IO

from grepseek.base import Undecodable, decode
from grepseek.corpus.documents.document import (
    Block,
    Document,
    Section,
    Text,
    Unreadable,
    clean,
    some_names,
    some_of,
)
from grepseek.corpus.documents.readers.allowance import spend
from grepseek.corpus.documents.readers.html import html_blocks, superset_of
from grepseek.corpus.documents.readers.text import text_blocks
from grepseek.search import Why, credentials_of

# The line that parts messages has a time. Failing that, a header that only mail has comes next.
_START_OF_A_MESSAGE = re.compile(
    rb"From .*\d:\d\d.*\d{4}.*\n[\w-]+:"
    rb"|From .*\n(?i:from|to|date|subject|received|return-path|delivered-to|(x|message|mime|content)-[\w-]+):"
)
_HEADERS = ("From", "To", "Cc", "Date", "Subject")
# These would stand in the middle of a phrase that is wrapped.
_QUOTE_MARKS = re.compile(r"^(?:> ?)+", re.MULTILINE)
_SOFT_BREAK = re.compile(rb"=[ \t]*(?:\r\n?|\n)")
_TRANSFER = "Content-Transfer-Encoding"
_LONGEST_PARSED = 8000
"""Of a header. Python's parser can take the square of its length, in time and in memory."""
_PIECE_OF_A_HEADER = re.compile(r"\S.{0,1000}\S{0,1000}", re.DOTALL)


class _BoundedHeaders(HeaderRegistry):
    def __call__(self, name: str, value: str) -> BaseHeader:
        value = value[:_LONGEST_PARSED]
        spend(len(value))
        return super().__call__(name, value)


_POLICY = policy.default.clone(header_factory=_BoundedHeaders())


def read_eml(document: Document) -> Iterator[Block]:
    reader = _MailReader(document)
    with document.path.open("rb") as file:
        yield from reader.blocks(_chunks(file), 1)
    document.problem = reader.problem()


def read_mbox(document: Document) -> Iterator[Block]:
    reader = _MailReader(document)
    with closing(mailbox.mbox(document.path, create=False)) as box:
        if not len(box):
            raise Unreadable('it is not a mailbox, since no line starts with "From "')
        for number, keys in enumerate(_messages(box), 1):
            yield from reader.blocks(_chunks_of_message(box, keys), number)
    document.problem = reader.problem()


def _messages(box: mailbox.mbox) -> Iterator[list[str]]:
    """Some programs do not escape a line of the text that starts with "From ", and Python parts it there."""
    keys: list[str] = []
    for key in box.iterkeys():
        spend(1)
        if keys and _START_OF_A_MESSAGE.match(box.get_file(key, from_=True).read(1000)):
            yield keys
            keys = []
        keys.append(key)
    yield keys


def _chunks_of_message(box: mailbox.mbox, keys: list[str]) -> Iterator[bytes]:
    yield from _chunks(box.get_file(keys[0]))  # type: ignore[arg-type]
    for key in keys[1:]:
        yield b"\n"
        yield from _chunks(box.get_file(key, from_=True))  # type: ignore[arg-type]


def _chunks(file: IO[bytes]) -> Iterator[bytes]:
    yield file.read(1 << 16).removeprefix(codecs.BOM_UTF8)
    yield from iter(partial(file.read, 1 << 16), b"")


class _MailReader:
    def __init__(self, document: Document) -> None:
        self._document = document
        self._attached: list[str] = []
        self._lost: dict[str, list[int]] = {}

    def problem(self) -> str:
        causes = [f"{some_of(numbers, 'message')}: {cause}" for cause, numbers in self._lost.items()]
        attached = [f"what is attached: {some_names(self._attached)}"] if self._attached else []
        return "; ".join([*causes, *attached])

    def blocks(self, chunks: Iterator[bytes], number: int) -> Iterator[Block]:
        parser = BytesFeedParser(EmailMessage, policy=_POLICY)
        for chunk in chunks:
            spend(1)
            parser.feed(chunk)
        message = parser.close()
        yield Section({"message": number}, _header(message, "Subject"))
        yield from self._part(message, number)

    def _part(self, part: EmailMessage, number: int) -> Iterator[Block]:
        if headers := [f"{name}: {value}" for name in _HEADERS if (value := _header(part, name))]:
            # The newline keeps the body's first line from passing for the rest of a wrapped one.
            yield Text(0, "; ".join(headers) + "\n")
        name = part.get_filename()
        if name:
            yield Text(0, f"Attached: {name}\n")
        if part.is_multipart():
            inner: list[EmailMessage] = part.get_payload()  # type: ignore[assignment]
            if part.get_content_subtype() == "alternative":
                # A mail program shows the last one, which may have only an image.
                shown = (
                    list(self._part(each, number))
                    for each in inner[::-1]
                    if "calendar" not in each.get_content_type()
                )
                yield from next(filter(None, shown), ())
                return
            for each in inner:
                yield from self._part(each, number)
        elif part.get_content_maintype() == "text":
            try:
                yield from self._text(part)
            except (Undecodable, Unreadable, LookupError) as cause:
                self._lost.setdefault(str(cause), []).append(number)
        elif part.get_content_maintype() != "image" and "signature" not in part.get_content_subtype():
            self._attached.append(name or part.get_content_type())

    def _text(self, part: EmailMessage) -> Iterator[Block]:
        label = part.get_content_charset()
        body, name = _body(part), part.get_filename()
        is_secret = name and credentials_of(clean(name), body) not in (None, Why.HoldsKey.name)
        if is_secret and not self._document.keeps_secrets:
            self._document.left_out = Why.SecretAttachment
            return iter(())
        text = decode(body, self._document.encoding if label in (None, "utf-8") else superset_of(str(label)))
        if part.get_content_subtype() == "html":
            return html_blocks(text)
        return text_blocks(io.StringIO(_QUOTE_MARKS.sub("", text)), 0)


def _body(part: EmailMessage) -> bytes:
    """Gateways pad lines with spaces, and Python then misses an encoding's name and its soft breaks."""
    transfer = part[_TRANSFER].cte if _TRANSFER in part else "8bit"
    del part[_TRANSFER]
    part[_TRANSFER] = "8bit" if transfer == "quoted-printable" else transfer
    data: bytes = part.get_payload(decode=True)  # type: ignore[assignment]
    return quopri.decodestring(_SOFT_BREAK.sub(b"=\n", data)) if transfer == "quoted-printable" else data


def _header(message: EmailMessage, name: str) -> str:
    written = next((str(value) for key, value in message.raw_items() if key.lower() == name.lower()), "")
    if len(written) > _LONGEST_PARSED:
        # A long list of recipients is decoded as a subject is, which can be done a piece at a time.
        pieces = _PIECE_OF_A_HEADER.findall(written)
        return " ".join([_POLICY.header_fetch_parse("Subject", piece) for piece in pieces])
    try:
        return str(_POLICY.header_fetch_parse(name, written)) if written else ""
    except (ValueError, IndexError, AttributeError, TypeError):
        # Python's parser fails on some malformed addresses.
        return written

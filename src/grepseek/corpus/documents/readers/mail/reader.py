"""Mail: one message in a .eml or .emlx file, or many in a .mbox."""

import base64
import codecs
import io
import mailbox
import quopri
import re
from collections.abc import Iterable, Iterator
from contextlib import closing
from email import policy
from email.feedparser import BytesFeedParser
from email.headerregistry import BaseHeader, HeaderRegistry
from email.message import EmailMessage
from functools import partial
from pathlib import PurePosixPath
from typing import IO

from grepseek.base import Undecodable, decode_labelled
from grepseek.corpus.documents.document import Block, Document, Text, Unreadable
from grepseek.corpus.documents.readers.allowance import spend
from grepseek.corpus.documents.readers.html import html_blocks
from grepseek.corpus.documents.readers.mail.headers import LONGEST_PARSED, file_name, header_text, written
from grepseek.corpus.documents.readers.mail.invitations import invitation_lines
from grepseek.corpus.documents.readers.mail.messages import (
    HEADERS,
    Messages,
    attached_line,
    header_line,
    plain_body,
)
from grepseek.corpus.documents.readers.members import is_passed_over

# The line that parts messages has a time. Failing that, a header that only mail has comes next.
_START_OF_A_MESSAGE = re.compile(
    rb"From .*\d:\d\d.*\d{4}.*\n[\w-]+:"
    rb"|From .*\n(?i:from|to|date|subject|received|return-path|delivered-to|(x|message|mime|content)-[\w-]+):"
)
_SOFT_BREAK = re.compile(rb"=[ \t]*(?:\r\n?|\n)")
_TRANSFER = "Content-Transfer-Encoding"
# Thunderbird only marks a message that is deleted, until the folder is compacted.
_DELETED = {"X-Mozilla-Status": 0x0008, "X-Mozilla-Status2": 0x00200000}
# Mutt, Pine and Dovecot do the same with a letter.
_FLAGS_WITH_DELETED = re.compile("[AFT$]*D[AFT$]*")
_APPLES_LIST = re.compile(rb"<\?xml [^>]*>\s*(?:<!DOCTYPE plist[^>]*>\s*)?<plist\b")
_ENCRYPTED = ("multipart/encrypted", "application/pkcs7-mime", "application/x-pkcs7-mime")
_NO_FILES = ("application/applefile", "text/x-moz-deleted")
_NOT_A_BODY = ("csv", "tab-separated-values", "rtf")
# Some programs call any file text, and give it a charset.
_BINARY_STARTS = (b"%PDF-", b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"{\\rtf", b"\x89PNG", b"\xff\xd8\xff")


class _BoundedHeaders(HeaderRegistry):
    def __call__(self, name: str, value: str) -> BaseHeader:
        value = value[:LONGEST_PARSED]
        spend(len(value))
        return super().__call__(name, value)


_POLICY = policy.default.clone(header_factory=_BoundedHeaders())


def read_eml(document: Document) -> Iterator[Block]:
    reader = _MailReader(document)
    with document.path.open("rb") as file:
        yield from reader.blocks(_parsed(_chunks(file)), 1)
    reader.messages.report()


def read_emlx(document: Document) -> Iterator[Block]:
    """Apple Mail writes the count of a message's bytes, the message, and a property list."""
    count, _, rest = document.path.read_bytes().removeprefix(codecs.BOM_UTF8).partition(b"\n")
    if not count.strip().isdigit():
        raise Unreadable("it is broken, or not an .emlx file")
    # The count is wrong once a copy has changed the line ends, so the list is known by its form.
    if _APPLES_LIST.match(rest, end := max(0, rest.rfind(b"<?xml"))):
        rest = rest[:end]
    reader = _MailReader(document)
    yield from reader.blocks(_parsed(_chunks(io.BytesIO(rest))), 1)
    reader.messages.report()


def read_mbox(document: Document) -> Iterator[Block]:
    reader = _MailReader(document)
    with closing(mailbox.mbox(document.path, create=False)) as box:
        if not len(box):
            raise Unreadable('it is not a mailbox, since no line starts with "From "')
        for number, keys in enumerate(_messages(box), 1):
            if not (is_passed_over(number) or _is_deleted(message := _parsed(_chunks_of_message(box, keys)))):
                yield from reader.blocks(message, number)
    reader.messages.report()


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


def _parsed(chunks: Iterable[bytes]) -> EmailMessage:
    parser = BytesFeedParser(EmailMessage, policy=_POLICY)
    for chunk in chunks:
        spend(1)
        parser.feed(chunk)
    return parser.close()


def _is_deleted(message: EmailMessage) -> bool:
    if _FLAGS_WITH_DELETED.fullmatch(written(message, "X-Status").strip()):
        return True
    marks = ((written(message, name).strip(), flag) for name, flag in _DELETED.items())
    return any(re.fullmatch("[0-9a-fA-F]{4,8}", mark) and int(mark, 16) & flag for mark, flag in marks)


class _MailReader:
    def __init__(self, document: Document) -> None:
        self.messages, self._encoding = Messages(document), document.encoding

    def blocks(self, message: EmailMessage, number: int) -> Iterator[Block]:
        try:
            subject = header_text(message, "Subject", self._encoding)
        except Undecodable:
            subject = ""  # It is named when the line of headers is made.
        return self.messages.blocks(number, subject, self._message(message))

    def _message(self, message: EmailMessage) -> Iterator[Block]:
        yield from header_line({name: self._header(message, name) for name in HEADERS})
        names: list[str] = []
        yield from self._part(message, names)
        for name in names:
            yield from attached_line(name)

    def _part(self, part: EmailMessage, names: list[str], *, is_shown: bool = True) -> Iterator[Block]:
        """Its text, if it `is_shown`. The names of its attachments are added to `names`."""
        kind, name = part.get_content_type(), self._name(part)
        inner: list[EmailMessage] = part.get_payload() if part.is_multipart() else []  # type: ignore[assignment]
        if kind in _ENCRYPTED:
            self.messages.lose("it is encrypted, or wrapped in its signature")
        elif kind == "multipart/alternative" and inner:
            # A mail program shows the last one, which may have only an image. Any may have attachments.
            calendars = [each for each in inner if each.get_content_type() == "text/calendar"]
            body: list[Block] = []
            for each in inner[::-1]:
                if each.get_content_type() != "text/calendar":
                    body += list(self._part(each, names, is_shown=is_shown and not body))
            yield from body
            said = " ".join(block.text for block in body if isinstance(block, Text))
            for each in calendars if is_shown else ():
                yield from self._text(each, said)
        elif kind.startswith("message/") and inner:
            names.append(name)
            if written(part, _TRANSFER).strip().lower() == "base64":
                # The standard forbids that, so Python took the Base64 for the text of a message.
                inner = [_parsed([base64.b64decode(f"{inner[0].get_payload()}==")])]
            for each in inner:
                yield from self._message(each)
        elif inner:
            for each in inner:
                yield from self._part(each, names, is_shown=is_shown)
        elif name or not _is_a_body(part, kind):
            if "signature" not in kind and kind not in _NO_FILES:
                names.append(name)
                self._attach(part, name, kind)
        elif is_shown:
            yield from self._text(part)

    def _text(self, part: EmailMessage, said: str = "") -> Iterator[Block]:
        try:
            kind = part.get_content_type()
            text = decode_labelled(_body(part), part.get_content_charset(), self._encoding)
            if kind == "text/calendar":
                yield from invitation_lines(text, said)
            else:
                yield from html_blocks(text) if kind == "text/html" else plain_body(text)
        except (Undecodable, Unreadable) as cause:
            self.messages.lose(str(cause))

    def _attach(self, part: EmailMessage, name: str, kind: str) -> None:
        content, label = _body(part), part.get_content_charset()
        if written(part, "X-Apple-Content-Length") and not content.strip():
            self.messages.miss(
                name, "Apple Mail keeps it apart from the message, in a folder called Attachments"
            )
            return
        is_mail = PurePosixPath(name).suffix.lower() in (".eml", ".mbox")
        if label and kind.startswith("text/") and not (is_mail or content.startswith(_BINARY_STARTS)):
            try:
                # The mark overrules whatever a web page declares inside itself.
                content = decode_labelled(content, label).encode("utf-8-sig")
            except Undecodable as cause:
                self.messages.miss(name, str(cause))
                return
        self.messages.attach(name, kind, content)

    def _header(self, part: EmailMessage, name: str) -> str:
        try:
            return header_text(part, name, self._encoding)
        except Undecodable as cause:
            self.messages.lose(f"its {name} line: {cause}")
            return ""

    def _name(self, part: EmailMessage) -> str:
        try:
            return file_name(part, self._encoding)
        except Undecodable as cause:
            self.messages.lose(f"the name of an attachment: {cause}")
            return "attachment" + PurePosixPath(part.get_filename() or "").suffix


def _is_a_body(part: EmailMessage, kind: str) -> bool:
    main, _, sub = kind.partition("/")
    return main == "text" and sub not in _NOT_A_BODY and not part.is_attachment()


def _body(part: EmailMessage) -> bytes:
    """Gateways pad lines with spaces, and Python then misses an encoding's name and its soft breaks."""
    transfer = part[_TRANSFER].cte if _TRANSFER in part else "8bit"
    del part[_TRANSFER]
    part[_TRANSFER] = "8bit" if transfer == "quoted-printable" else transfer
    data: bytes = part.get_payload(decode=True)  # type: ignore[assignment]
    return quopri.decodestring(_SOFT_BREAK.sub(b"=\n", data)) if transfer == "quoted-printable" else data

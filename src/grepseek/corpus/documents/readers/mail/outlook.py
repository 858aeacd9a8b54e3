"""Outlook's .msg files, as [MS-OXMSG] lays them out in a compound file."""

import struct
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import compressed_rtf
import olefile

from grepseek.base import Undecodable, decode_labelled
from grepseek.corpus.documents.document import Block, Document, Unreadable
from grepseek.corpus.documents.readers.allowance import count_copy, spend
from grepseek.corpus.documents.readers.html import html_blocks
from grepseek.corpus.documents.readers.mail.messages import Messages, attached_line, header_line, plain_body
from grepseek.corpus.documents.readers.members import private_copy
from grepseek.corpus.documents.readers.rtf import read_rtf

# The ids of properties. Where there are several, the first that is set counts.
_SUBJECT, _BODY, _RTF_BODY, _HTML_BODY = 0x0037, 0x1000, 0x1009, 0x1013
_SENDER, _SENDER_ADDRESS, _DATE = (0x0042, 0x0C1A), (0x5D02, 0x0065, 0x5D01, 0x0C1F), (0x0039, 0x0E06)
_RECIPIENT, _ADDRESS, _RECIPIENT_KIND = (0x3001,), (0x39FE, 0x3003), 0x0C15
_RECIPIENT_KINDS = {"To": (1, 0x0E04), "Cc": (2, 0x0E03)}
"""Each one's number, and the property that lists their names."""
_FILE_NAME, _CONTENT, _METHOD, _CONTENT_TYPE = (0x3707, 0x3704, 0x3001), 0x3701, 0x3705, 0x370E
_CODE_PAGE, _INTERNET_CODE_PAGE = 0x3FFD, 0x3FDE
_UNICODE, _BYTES_OF_TEXT, _BINARY, _OBJECT = 0x001F, 0x001E, 0x0102, 0x000D
_IS_A_MESSAGE = 5
_PROPERTIES = "__properties_version1.0"
_TOP_HEADER, _EMBEDDED_HEADER, _PART_HEADER = 32, 24, 8
"""The bytes before the first property."""
_LABELS = {
    **{28590 + part: f"iso-8859-{part}" for part in range(1, 17)},
    **dict.fromkeys([50220, 50221, 50222], "iso-2022-jp"),
    **{936: "gbk", 20127: "us-ascii", 20866: "koi8-r", 21866: "koi8-u", 38598: "iso-8859-8"},
    **{51932: "euc-jp", 51949: "euc-kr", 54936: "gb18030", 65000: "utf-7", 65001: "utf-8"},
}
# A message that was sent in one of these has its other strings in Windows's code page for that script.
_ON_WINDOWS = {
    **dict.fromkeys([20866, 21866, 28595], 1251),
    **dict.fromkeys([50220, 50221, 50222, 51932], 932),
    **{28592: 1250, 28594: 1257, 28596: 1256, 28597: 1253, 28598: 1255, 38598: 1255, 28605: 1252, 65001: 0},
}


def read_msg(document: Document) -> Iterator[Block]:
    messages = Messages(document)
    try:
        file = olefile.OleFileIO(str(document.path))
    except olefile.olefile.OleFileError:
        raise Unreadable("it is broken, or not an Outlook message") from None
    with file:
        if not file.exists(_PROPERTIES):
            raise Unreadable("it is broken, or not an Outlook message")
        message = _Storage(file, [], _TOP_HEADER, document, messages)
        yield from messages.blocks(1, message.text(_SUBJECT), message.blocks())
    messages.report()


class _Storage:
    """The properties of a message, a recipient or an attachment."""

    def __init__(
        self,
        file: olefile.OleFileIO,
        path: list[str],
        header: int,
        document: Document,
        messages: Messages,
        code_page: int = 0,
    ) -> None:
        self._file, self._path, self._document, self._messages = file, path, document, messages
        self._entry = file.root
        for name in path:
            self._entry = self._entry.kids_dict[name.lower()]
        table = (self._stream(_PROPERTIES) or b"")[header:]
        rows = struct.iter_unpack("<HH4x8s", table[: len(table) // 16 * 16])
        self._values = {key: value for _, key, value in rows}
        sent_in = self._number(_INTERNET_CODE_PAGE)
        self._code_page = self._number(_CODE_PAGE) or _ON_WINDOWS.get(sent_in, sent_in) or code_page

    def blocks(self) -> Iterator[Block]:
        yield from header_line(self._headers())
        try:
            yield from self._body()
        except (Undecodable, Unreadable) as cause:
            self._messages.lose(str(cause))
        for attachment in self._parts("__attach_version1.0_"):
            yield from attachment._attached()

    def text(self, *keys: int) -> str:
        return next(filter(None, map(self._string, keys)), "")

    def _headers(self) -> dict[str, str]:
        headers = {"From": self._person(_SENDER, _SENDER_ADDRESS)}
        recipients = self._parts("__recip_version1.0_")
        for name, (kind, listed) in _RECIPIENT_KINDS.items():
            chosen = [each for each in recipients if each._number(_RECIPIENT_KIND) & 0xF == kind]
            people = [each._person(_RECIPIENT, _ADDRESS) for each in chosen]
            headers[name] = ", ".join(filter(None, people)) or self.text(listed)
        return headers | {"Date": self._date(), "Subject": self.text(_SUBJECT)}

    def _person(self, names: tuple[int, ...], addresses: tuple[int, ...]) -> str:
        """Exchange's own addresses, such as "/O=FIRM/CN=ANN", mean nothing to a reader."""
        name, address = self.text(*names), next((one for one in map(self.text, addresses) if "@" in one), "")
        return f"{name} <{address}>" if name and address and name != address else name or address

    def _date(self) -> str:
        for key in _DATE:
            # It counts tenths of a microsecond. Outlook writes the year 4501 for none.
            seconds = int.from_bytes(self._values.get(key, b""), "little") // 10**7
            if 0 < seconds < 2500 * 365 * 86400:
                return format_datetime(datetime(1601, 1, 1, tzinfo=UTC) + timedelta(seconds=seconds))
        return ""

    def _body(self) -> Iterator[Block]:
        """HTML comes first, since it keeps the columns of a table."""
        if content := self._stream(_name(_HTML_BODY, _BINARY)):
            label = _label(self._number(_INTERNET_CODE_PAGE) or self._code_page)
            try:
                page = decode_labelled(content.rstrip(b"\0"), label, self._document.encoding)
            except Undecodable:
                if not self.text(_BODY).strip():
                    raise
                page = ""
        else:
            page = self.text(_HTML_BODY)
        if blocks := list(html_blocks(page)):
            yield from blocks
        elif (text := self.text(_BODY)).strip():
            yield from plain_body(text.replace("\r\n", "\n"))
        elif content := self._stream(_name(_RTF_BODY, _BINARY)):
            yield from self._rtf(content)

    def _rtf(self, packed: bytes) -> Iterator[Block]:
        try:
            content = compressed_rtf.decompress(packed)
        except Exception:  # It raises no narrower kind.
            raise Unreadable("its text is damaged") from None
        with private_copy([content.rstrip(b"\0")], ".rtf") as path:
            for block in read_rtf(Document(path, (), None, self._document.keeps_secrets)):
                if hasattr(block, "number"):
                    block.number = 0
                yield block

    def _attached(self) -> Iterator[Block]:
        name, inner = self.text(*_FILE_NAME), _name(_CONTENT, _OBJECT)
        yield from attached_line(name)
        if (content := self._stream(_name(_CONTENT, _BINARY))) is not None:
            self._messages.attach(name, self.text(_CONTENT_TYPE).lower(), content)
        elif inner.lower() not in self._entry.kids_dict:
            self._messages.miss(name, "the message has only a link to it")
        elif self._number(_METHOD) == _IS_A_MESSAGE:
            yield from self._below(inner, _EMBEDDED_HEADER).blocks()
        else:
            self._messages.miss(name, "it is an embedded object, which grepseek does not read")

    def _parts(self, start: str) -> list["_Storage"]:
        names = sorted(name for name in self._entry.kids_dict if name.startswith(start))
        return [self._below(name, _PART_HEADER) for name in names]

    def _below(self, name: str, header: int) -> "_Storage":
        path = [*self._path, name]
        return _Storage(self._file, path, header, self._document, self._messages, self._code_page)

    def _number(self, key: int) -> int:
        return int.from_bytes(self._values.get(key, b"")[:4], "little")

    def _string(self, key: int) -> str:
        try:
            if content := self._stream(_name(key, _UNICODE)):
                return content.decode("utf-16-le", "replace").rstrip("\0")
            content = (self._stream(_name(key, _BYTES_OF_TEXT)) or b"").rstrip(b"\0")
            return (
                decode_labelled(content, _label(self._code_page), self._document.encoding) if content else ""
            )
        except Undecodable as cause:
            self._messages.lose(str(cause))
            return ""

    def _stream(self, name: str) -> bytes | None:
        if (entry := self._entry.kids_dict.get(name.lower())) is None:
            return None
        spend(10 + len(self._file.root.kids) // 10)
        content: bytes = self._file.openstream([*self._path, name]).read()
        # Any number of streams can share the same sectors.
        count_copy(len(content))
        if len(content) < entry.size:
            raise Unreadable("it is cut short")
        return content


def _name(key: int, kind: int) -> str:
    return f"__substg1.0_{key:04X}{kind:04X}"


def _label(code_page: int) -> str | None:
    return _LABELS.get(code_page, f"cp{code_page}") if code_page else None

"""The one rule from bytes to text: a byte-order mark, else UTF-8, else the encoding that was named.

Nothing is guessed, since a wrong guess gives text that looks sound and cannot be found.
"""

import codecs
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, TextIO

from grepseek.base.errors import GrepSeekError, setting

# UTF-32 comes first, since one of its marks starts with one of UTF-16's.
_MARKS = {
    "utf-32": (codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE),
    "utf-16": (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE),
    "utf-8-sig": (codecs.BOM_UTF8,),
}
_CHUNK_BYTES = 1 << 20
_SETTING_IN_A_CAUSE = re.compile(r"(?<=name its encoding with )(?:--encoding|`encoding`)")


class Undecodable(Exception):
    """Bytes that the rule makes no text of. The message is the cause, and says what to do."""


def check_encoding(name: str | None) -> str | None:
    """Python's own name for an encoding that a user named. An unknown one is a GrepSeekError."""
    if name is None:
        return None
    try:
        "a".encode(name)  # unlike a look-up, this refuses codecs that are not for text, such as base64
    except (LookupError, ValueError):
        raise GrepSeekError(
            f"{setting('encoding', name)} is not a known encoding; some that are: cp1252, "
            "cp1251, shift_jis, gb18030"
        ) from None
    return codecs.lookup(name).name


def decode(data: bytes, encoding: str | None = None) -> str:
    """The text, with every line end as a newline. `encoding` is for what is neither marked nor UTF-8."""
    return _as_text(io.BytesIO(data), encoding).read()


@contextmanager
def open_text(path: Path, encoding: str | None = None) -> Iterator[TextIO]:
    """`decode` as a stream. The whole file is checked first, so that no reader fails half way through."""
    with path.open("rb") as file, _as_text(file, encoding) as text:
        yield text


def marked_encoding(start: bytes) -> str | None:
    """The encoding that a byte-order mark names, if these bytes begin with one."""
    return next((name for name, marks in _MARKS.items() if start.startswith(marks)), None)


def respelled(cause: str) -> str:
    """A cause that was stored, or made in another process, with the setting as this caller spells it."""
    return _SETTING_IN_A_CAUSE.sub(setting("encoding"), cause)


def _as_text(file: BinaryIO, named: str | None) -> TextIO:
    marked = marked_encoding(file.read(4))
    named = check_encoding(named)
    # ISO 2022 has only ASCII bytes, so it would pass for UTF-8, whereas no other UTF-8 passes for it.
    unmarked = [named, "utf-8"] if named and named.startswith("iso2022") else ["utf-8", named]
    faults = []
    for encoding in [marked] if marked else dict.fromkeys(filter(None, unmarked)):
        if not (fault := _fault(file, encoding)):
            file.seek(0)
            return io.TextIOWrapper(file, encoding)
        faults.append(fault)
    if marked:
        raise Undecodable(f"{faults[0]}; it is damaged, or its byte-order mark is wrong")
    raise Undecodable(f"{faults[-1]}; save it as UTF-8, or name its encoding with {setting('encoding')}")


def _fault(file: BinaryIO, encoding: str) -> str:
    """Why the file is not text in this encoding, or nothing if it is."""
    file.seek(0)
    decoder, line = codecs.getincrementaldecoder(encoding)(), 1
    while True:
        chunk = file.read(_CHUNK_BYTES)
        try:
            text = decoder.decode(chunk, final=not chunk)
        except UnicodeError as error:
            if isinstance(error, UnicodeDecodeError):
                line += error.object.count(b"\n", 0, error.start)
            if b"\0" not in chunk or encoding.startswith(("utf-16", "utf-32")):
                return f"its encoding is not {encoding.removesuffix('-sig').upper()} (see line {line})"
            text = "\0"
        if "\0" in text:
            return "it holds NUL bytes, so it is binary, or UTF-16 with no mark"
        if not chunk:
            return ""
        line += text.count("\n")

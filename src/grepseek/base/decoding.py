"""The one rule from bytes to text: a byte-order mark decides, and else the label that came with them.

Text with neither is UTF-8, and the user names the encoding of the files that are not. Nothing is guessed,
since a wrong guess gives text that looks sound and cannot be found.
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
# The WHATWG standard reads more under these two names than the codecs that webencodings gives for them.
_WHOLE_CODECS = {"gbk": "gb18030", "iso2022_jp": "iso2022_jp_ext"}
_ERRORS = "grepseek.nec_characters"
_ISO_2022_SHIFT = re.compile(r"\x1b\$[()]?[@-D]")
_CHUNK_BYTES = 1 << 20
_SETTING_IN_A_CAUSE = re.compile(r"(?<=name its encoding with )(?:--encoding|`encoding`)")


class Undecodable(Exception):
    """Bytes that the rule makes no text of. The message is the cause, and says what to do."""


def check_encoding(name: str | None) -> str | None:
    """Python's own name for an encoding that a user named. An unknown one is a GrepSeekError."""
    if name is None:
        return None
    if codec := _codec(name):
        return codec
    raise GrepSeekError(
        f"{setting('encoding', name)} is not a known encoding; some that are: cp1252, "
        "cp1251, shift_jis, gb18030"
    )


def decode(data: bytes, encoding: str | None = None) -> str:
    """The text, with every line end as a newline. `encoding` is for what is neither marked nor UTF-8."""
    return decode_labelled(data, None, encoding)


def decode_labelled(data: bytes, label: str | None, otherwise: str | None = None) -> str:
    """`decode` for bytes that may declare their encoding. `otherwise` is the user's, for when they do not."""
    return _as_text(io.BytesIO(data), label, otherwise).read()


@contextmanager
def open_text(path: Path, encoding: str | None = None, label: str | None = None) -> Iterator[TextIO]:
    """`decode` as a stream. The whole file is checked first, so that no reader fails half way through."""
    with path.open("rb") as file, _as_text(file, label, encoding) as text:
        yield text


def marked_encoding(start: bytes) -> str | None:
    """The encoding that a byte-order mark names, if these bytes begin with one."""
    return next((name for name, marks in _MARKS.items() if start.startswith(marks)), None)


def respelled(cause: str) -> str:
    """A cause that was stored, or made in another process, with the setting as this caller spells it."""
    return _SETTING_IN_A_CAUSE.sub(setting("encoding"), cause)


def _codec(label: str) -> str | None:
    """Python's name for what a label means in the WHATWG standard, or in Python if it is not one of those."""
    import webencodings

    known = webencodings.lookup(label) if label.isascii() else None
    # "replacement" stands for the encodings that a browser will not run scripts in, such as ISO-2022-KR.
    name = known.codec_info.name if known and known.name != "replacement" else label
    try:
        "a".encode(name)  # unlike a look-up, this refuses codecs that are not for text, such as base64
    except (LookupError, ValueError):
        return None
    name = codecs.lookup(name).name
    return _WHOLE_CODECS.get(name, name)


def _as_text(file: BinaryIO, label: str | None, otherwise: str | None) -> TextIO:
    declared = _codec(label) if label else None
    if encoding := marked_encoding(file.read(4)):
        fault, advice = _fault(file, encoding), "it is damaged, or its byte-order mark is wrong"
    # Mail programs put labels such as "unknown-8bit" on plain ASCII too.
    elif label and not declared and _fault(file, "ascii"):
        raise Undecodable(f"it declares an unknown encoding, {label[:40]}")
    # Any bytes pass for an encoding of one byte a letter, so its label counts only as the user's word does.
    elif declared and not _has_a_byte_a_letter(declared):
        encoding, advice = declared, f"it is damaged, or is wrong to declare {label}"
        fault = _fault(file, encoding)
    else:
        encoding, advice = "utf-8", f"save it as UTF-8, or name its encoding with {setting('encoding')}"
        if (fault := _fault(file, encoding)) and (named := declared or check_encoding(otherwise)):
            encoding, fault = named, _fault(file, named)
    if fault:
        raise Undecodable(f"{fault}; {advice}")
    file.seek(0)
    return io.TextIOWrapper(file, encoding, _ERRORS)


def _has_a_byte_a_letter(encoding: str) -> bool:
    return len("あ한中".encode(encoding, "ignore")) == 0


def _fault(file: BinaryIO, encoding: str) -> str:
    """Why the file is not text in this encoding, or nothing if it is."""
    file.seek(0)
    decoder, line = codecs.getincrementaldecoder(encoding)(_ERRORS), 1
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
        if "\x1b" in text and _ISO_2022_SHIFT.search(text):
            return "it holds the escapes of an encoding such as ISO-2022-JP"
        if not chunk:
            return ""
        line += text.count("\n")


def _nec_character(error: UnicodeError) -> tuple[str, int]:
    """The standard has one table for all Japanese encodings, with signs such as ① that NEC added.

    Python has those only in cp932, so they are looked up there. Every other error stands.
    """
    if isinstance(error, UnicodeDecodeError) and error.encoding in ("iso2022_jp_ext", "euc_jp"):
        first = 0xA1 if error.encoding == "euc_jp" else 0x21
        place = [byte - first for byte in error.object[error.start : error.start + 2]]
        if len(place) == 2 and place[0] in (12, 88, 89, 90, 91) and place[1] in range(94):
            lead, trail = divmod(place[0] * 94 + place[1], 188)
            pair = [lead + (0x81 if lead < 0x1F else 0xC1), trail + (0x40 if trail < 0x3F else 0x41)]
            return bytes(pair).decode("cp932"), error.start + 2
    raise error


codecs.register_error(_ERRORS, _nec_character)

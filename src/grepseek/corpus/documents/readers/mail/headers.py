"""The text of a message's headers. Python's parser knows too few labels, and hides what it cannot decode."""

import re
from email.errors import HeaderParseError
from email.header import decode_header
from email.message import Message

from grepseek.base import GrepSeekError, Undecodable, decode, decode_labelled
from grepseek.corpus.documents.readers.allowance import spend

LONGEST_PARSED = 8000
"""Of a header. Python's parser can take the square of its length, in time and in memory."""

_WORD = r"=\?[^?\s]+\?[bq]\?[^?]*\?="
# A letter's bytes may be parted between two words, so a run of them is decoded as one.
_ENCODED_WORDS = re.compile(rf"{_WORD}(?:\s*{_WORD}){{0,200}}", re.IGNORECASE)


def written(part: Message, name: str) -> str:
    return next((str(value) for key, value in part.raw_items() if key.lower() == name.lower()), "")


def header_text(part: Message, name: str, encoding: str | None) -> str:
    """`encoding` is the user's. Raises `Undecodable`."""
    return _ENCODED_WORDS.sub(_decoded, _unfolded(part, written(part, name), encoding))


def file_name(part: Message, encoding: str | None) -> str:
    """Empty if it has none. Raises `Undecodable`."""
    for header, parameter in (("Content-Disposition", "filename"), ("Content-Type", "name")):
        if "name" not in (value := written(part, header)[:LONGEST_PARSED]).lower():
            continue
        # Only the old parser hands over the bytes and the label of a name that is written as in RFC 2231.
        (old := Message())[header] = _unfolded(part, value, encoding)
        if isinstance(name := old.get_param(parameter, header=header), tuple):
            content = name[2].encode("latin-1" if max(name[2], default="") <= "\xff" else "utf-8")
            return decode_labelled(content, name[0], encoding)
        if name:
            return _ENCODED_WORDS.sub(_decoded, name)
    return ""


def _unfolded(part: Message, value: str, encoding: str | None) -> str:
    """Bare bytes outside ASCII should be UTF-8, but old programs wrote them in the body's encoding."""
    if not value.isascii() or "\x1b" in value:
        label = next(filter(None, (each.get_content_charset() for each in part.walk())), None)
        try:
            value = decode(
                value.encode(errors="surrogateescape"), encoding if label in (None, "us-ascii") else label
            )
        except GrepSeekError:
            raise Undecodable(f"it declares an unknown encoding, {label}") from None
    return " ".join(value.split())


def _decoded(words: re.Match[str]) -> str:
    spend(len(words[0]) // 10)
    try:
        pieces = decode_header(" ".join(words[0].split()))
    except HeaderParseError:
        raise Undecodable("its Base64 is damaged") from None
    # A language may follow a label, as in "utf-8*en".
    return "".join(decode_labelled(content, label and label.partition("*")[0]) for content, label in pieces)

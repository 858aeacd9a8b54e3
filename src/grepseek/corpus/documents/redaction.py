"""Tells a file of secrets, and takes keys, tokens and rows of passwords out of one that is worth reading."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import accumulate
from pathlib import Path, PurePosixPath
from typing import cast

from grepseek.corpus.documents.document import Aside, Block, Code, Heading, Record, Row, Section, Table, Text
from grepseek.corpus.documents.readers.file_types import is_prose
from grepseek.search import REDACTABLE, Why, are_password_columns, credentials_in, credentials_of, keys_in

_IN_PLACE_OF_A_KEY = b"[secret left out]"
_OPENS, _CLOSES = re.compile(r"BEGIN [A-Z0-9 ]*PRIVATE KEY"), re.compile(r"END [A-Z0-9 ]*PRIVATE KEY")
_BETWEEN_VALUES = re.compile(r"; |\|")
_WITH_TEXT = (Text, Code, Row, Record)
_LABELS: dict[type, tuple[str, ...]] = {
    Section: ("title",),
    Heading: ("text",),
    Table: ("header", "caption"),
    Record: ("title",),
    Aside: ("text",),
}
_MOST_BLOCKS_OF_A_KEY = 300
_MOST_HEADER_ROWS, _LONGEST_NAME = 3, 60

Note = Callable[[Why], None]


def secret_by_content(path: Path) -> Why | None:
    """A guide or a message that has a key in it is still read, and the key is taken out."""
    code = credentials_in([path])[0]
    return Why[code] if code and not (Why[code] in REDACTABLE and is_prose(path)) else None


def secret_by_name(name: str, archive: str = "") -> Why | None:
    """For a file that no walk of a folder has judged. `archive` is the stem of the one that holds it."""
    path = PurePosixPath(name)
    # The kinds of file that count in such a folder or archive are those that count under its name.
    stems = filter(None, [archive, "secrets" if path.parent.name == "secrets" else ""])
    names = [path.name, *(stem + end for stem in stems for end in (path.suffix, "".join(path.suffixes)))]
    return next((Why[code] for each in names if (code := credentials_of(each, b""))), None)


def redacted(blocks: Iterable[Block], note: Note) -> Iterator[Block]:
    """`note` is told whenever something is taken out."""
    return _without_keys(_without_passwords(_labels_without_keys(blocks, note), note), note)


def label_without_keys(text: str, note: Note) -> str:
    """For a title, a heading or the like, which stands beside many passages."""
    if text and keys_in(text.encode("utf-8", "replace")):
        return cast(Text, _cut([Text(0, text)], note)[0]).text
    return text


def without_keys(text: str) -> str:
    """It keeps its number of lines."""
    return label_without_keys(text, lambda _: None)


def _labels_without_keys(blocks: Iterable[Block], note: Note) -> Iterator[Block]:
    for block in blocks:
        for name in _LABELS.get(type(block), ()):
            if text := getattr(block, name):
                setattr(block, name, label_without_keys(text, note))
        yield block


def _without_passwords(blocks: Iterable[Block], note: Note) -> Iterator[Block]:
    is_secret, rows = False, 0
    names: Sequence[str] | None = None
    for block in blocks:
        if type(block) is Row:
            if not is_secret and rows < _MOST_HEADER_ROWS:
                is_secret = _are_passwords(tuple(block.text.split("|")))
            rows += 1
        elif type(block) is Record:
            if block.names and block.names is not names:
                names = block.names
                is_secret = _are_passwords(tuple(names))
            elif not (block.names or is_secret):
                # A header that looks like its rows is taken for one of them, and they then have no names.
                is_secret = _are_passwords(tuple(_BETWEEN_VALUES.split(block.text)))
        elif type(block) is not Aside:
            is_secret, rows, names = False, 0, None
        if is_secret:
            note(Why.PasswordRows)
        else:
            yield block


@lru_cache(maxsize=16)
def _are_passwords(names: tuple[str, ...]) -> bool:
    """A field within another, such as "login.password", goes by its own name."""
    short = [name.rpartition(".")[2] for name in names if len(name) < _LONGEST_NAME and name.isprintable()]
    return len(short) > 1 and are_password_columns(short)


def _without_keys(blocks: Iterable[Block], note: Note) -> Iterator[Block]:
    """Each line of a key may be a paragraph, so blocks are held from its first line to its last."""
    held: list[Block] = []
    is_open = False
    try:
        for block in blocks:
            has_label = "PRIVATE KEY" in (text := block.text if isinstance(block, _WITH_TEXT) else "")
            if not (held or has_label or keys_in(text.encode("utf-8", "replace"))):
                yield block
                continue
            held.append(block)
            if has_label:
                is_open = _OPENS.search(_CLOSES.split(text)[-1]) is not None or (
                    is_open and not _CLOSES.search(text)
                )
            if not is_open or len(held) > _MOST_BLOCKS_OF_A_KEY:
                ready, held, is_open = held, [], False
                yield from _cut(ready, note)
    except Exception:
        yield from _cut(held, note)  # What comes before a fault is kept.
        raise
    yield from _cut(held, note)


def _cut(blocks: list[Block], note: Note) -> list[Block]:
    texts = [
        block.text.encode(errors="replace") if isinstance(block, _WITH_TEXT) else b"" for block in blocks
    ]
    if not (keys := keys_in(b"\n".join(texts))):
        return blocks
    note(Why.KeyInDocument)
    kept = []
    starts = accumulate((len(text) + 1 for text in texts), initial=0)
    for block, text, start in zip(blocks, texts, starts, strict=False):
        cut = text
        for first, end in reversed(keys):
            if first < start + len(text) and start < end:
                low, high = max(0, first - start), end - start
                # The lines that follow keep their numbers.
                mark = _IN_PLACE_OF_A_KEY if first >= start else b""
                cut = cut[:low] + mark + b"\n" * text.count(b"\n", low, high) + cut[high:]
        if cut != text and isinstance(block, _WITH_TEXT):
            block = replace(block, text=cut.decode(errors="replace"))
        kept.append(block)
    return kept

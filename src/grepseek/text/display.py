"""The forms in which a passage and its place are shown. `Passage.readable` is the plainest.

A source is a passage as an answer lists it: a dictionary of its title, its text and what says where it is.
"""

import re
from collections.abc import Mapping
from typing import Any

from grepseek.text.passage import (
    BY_OCR,
    HEADING_GAP,
    HEADINGS,
    PLACE_UNITS,
    PLACES,
    RECOGNISED,
    TABLE,
    Passage,
)

_PLACE_AT_THE_END = re.compile(
    rf'(?<=\S) \[[^][]+, (?:(?:{"|".join(PLACE_UNITS)}) [^][,]+(?:, [^][,]+\.\w+)?|{BY_OCR})\][".]*$'
)
_LABELS = re.compile(rf"^(?:\[(?:{HEADINGS}|{TABLE}) [^\]\n]*\]\s)+")


def place_in_file(passage: Passage) -> str:
    """As in "sheet Costs, line 3" or "message 1, scan.pdf, page 2, by OCR"."""
    return ", ".join(_units(passage.fields))


def place(fields: Mapping[str, Any]) -> str:
    """As in "notes/plan.pdf, page 3". Empty for a passage or a source that names no file."""
    return ", ".join([fields["file"], *_units(fields)]) if isinstance(fields.get("file"), str) else ""


def place_or_id(source: Mapping[str, Any]) -> str:
    return place(source) or (f"id {source['id']}" if "id" in source else "")


def heading_path(passage: Passage) -> str:
    """As in "Lease > Rent > Late payment", from its title down."""
    return HEADING_GAP.join(filter(None, [passage.title, passage.parts()[0]]))


def with_id(passage: Passage) -> str:
    """One line for a client that can ask for a passage by its id."""
    return passage.readable() if passage.id is None else f"[id {passage.id}] {passage.readable()}"


def with_place(passage: Passage) -> str:
    """One line of a tool message. Models are trained on this form, so it must not change."""
    where = " ".join(place(passage.fields).split())
    return f"{passage.readable()} [{where}]" if where else passage.readable()


def without_place(quotation: str) -> str:
    """A model that quotes from `with_place` may run on into the place."""
    return _PLACE_AT_THE_END.sub("", quotation)


def source_of(passage: Passage) -> dict[str, Any]:
    known = {"id": passage.id, "file": passage.fields.get("file")}
    known |= {key: value for key, value in passage.fields.items() if key in (*PLACES, RECOGNISED)}
    where = {key: value for key, value in known.items() if isinstance(value, str | int)}
    return {**where, "title": passage.title, "text": passage.visible_text}


def citation(source: Mapping[str, Any]) -> str:
    """One line for a person."""
    where = place_or_id(source)
    label = f"{where} ({source['title']})" if where and source["title"] else where or source["title"]
    number = f"[{source['number']}] " if "number" in source else ""
    before, marked, after = around_mark(source)
    text = f"{before}«{marked}»{after}" if marked else before
    return f"{number}{label}: {text}" if label else f"{number}{text}"


def around_mark(source: Mapping[str, Any]) -> tuple[str, str, str]:
    """Its text before its marked words, those words, and the rest."""
    text: str = source["text"]
    start, end = source.get("marked") or (len(text), len(text))
    return text[:start], text[start:end], text[end:]


def without_labels(text: str) -> str:
    """A source's text less its headings and its table. Unlike `Passage.parts`, it needs no line breaks."""
    return _LABELS.sub("", text)


def _units(fields: Mapping[str, Any]) -> list[str]:
    """In the order of the fields, which tells a mailbox in an archive from an archive in a message."""
    units = [
        str(value) if key == "member" else f"{key} {value}" for key, value in fields.items() if key in PLACES
    ]
    return [*units, BY_OCR] if fields.get(RECOGNISED) is True else units

"""A passage, and the writing and the reading of its line in a corpus."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

PLACE_UNITS = ("page", "slide", "sheet", "message", "cell", "line")
PLACES = ("member", *PLACE_UNITS)
"""The fields that say where in its file a document's passage starts."""
RECOGNISED, BY_OCR = "recognised", "by OCR"
"""The field of a passage whose text was read from a picture, and how its place says so."""
HEADINGS, TABLE, ALSO_SPELLED = "§", "Table:", "Also spelled:"
"""The labels of the lines in brackets around a document's text."""
HEADING_GAP = " > "
FILE_FIELD = '"file": "'
"""What comes before the name of a passage's document in its line."""
DOCUMENT_LINE = r'{"id": "FILE#2", "contents": "\"TITLE\"\n[§ HEADING]\nTEXT", "file": "FILE", "page": 2}'
"""An example, for a model that has not yet searched."""

_KEY_LENGTH = 200
_BUILT_LINE = re.compile(
    rf'\{{"id": "[^\n]+#1", "contents": "[^\n]*", "file": "[^\n]+", '
    rf'"({"|".join([*PLACES, RECOGNISED])})": [^\n]+\}}\n'.encode()
)
_CONTEXT = re.compile(rf"(?:\[{HEADINGS} (.*)\]\n)?(?:\[{TABLE} (.*)\]\n)?")
_SPELLINGS = re.compile(rf"\n\[{ALSO_SPELLED} .*\]")
_as_json = json.JSONEncoder(ensure_ascii=False).encode


def corpus_line(id: str | None, title: str, text: str, fields: Mapping[str, Any]) -> bytes:
    """What `Passage.parse` reads."""
    contents = '"' + title.replace('"', '""') + '"\n' + text
    return _as_json({"id": id, "contents": contents, **fields}).encode(errors="replace") + b"\n"


def stored_name(name: str) -> str:
    """A file's name as its passages have it. Bytes that are not UTF-8 become escapes."""
    return name.encode(errors="surrogateescape").decode(errors="backslashreplace")


def renamed_line(line: bytes, old: str, new: str) -> bytes:
    """A `corpus_line` of a document that is now known by another name."""
    before, after = (_as_json(name)[1:-1].encode(errors="replace") for name in (old, new))
    head, field, tail = line.replace(b'"id": "' + before, b'"id": "' + after, 1).rpartition(
        FILE_FIELD.encode()
    )
    return head + field + after + tail[len(before) :]


def with_labels(headings: Sequence[str], table: str, text: str, asides: Iterable[tuple[str, str]]) -> str:
    """What `Passage.parts` reads. Each aside is a label, and more words to find the passage by."""
    if table and not text.startswith(table):
        text = f"[{TABLE} {table}]\n{text}"
    if headings:
        text = f"[{HEADINGS} {HEADING_GAP.join(headings)}]\n{text}"
    for label, words in asides:
        text += f"\n[{label} {words}]"
    return text


def line_with_text(line: str, old: str, new: str) -> str:
    """A JSON line whose passage has the text `old`, with `new` in its place and all else as it was."""
    record = json.loads(line)
    key = "contents" if isinstance(record.get("contents"), str) else "text"
    record[key] = record[key][: -len(old)] + new
    return _as_json(record)


def is_passage_record(line: str) -> bool:
    """Whether it is JSON in one of the forms that `Passage.parse` knows."""
    return Passage.parse(line).text != line


def is_built_corpus(start: bytes) -> bool:
    """Whether a file that starts with these bytes was built from documents."""
    return _BUILT_LINE.match(start[: 1 << 14]) is not None


@dataclass(frozen=True, slots=True)
class Passage:
    """One line of a corpus, decoded. A line in another format is all `text`."""

    text: str
    title: str = ""
    id: str | None = None
    fields: dict[str, Any] = field(default_factory=dict)
    """The line's other keys."""

    @classmethod
    def parse(cls, line: str) -> "Passage":
        """Read `{"id": ..., "contents": "\\"Title\\"\\ntext"}`, as in wiki-18, or `title` and `text`."""
        try:
            record = json.loads(line)
        except (ValueError, RecursionError):
            return cls(line)
        if not isinstance(record, dict):
            return cls(line)
        if isinstance(record.get("contents"), str):
            contents = record.pop("contents")
        elif isinstance(record.get("text"), str):
            contents = " ".join(str(record.pop("title", None) or "").split()) + "\n" + record.pop("text")
        else:
            return cls(line)
        # JSON may escape half of a surrogate pair, which could never be written out again.
        contents = contents.encode(errors="replace").decode()
        title, newline, text = contents.partition("\n")
        if not newline:
            title, text = "", contents
        if len(title) > 1 and title[0] == title[-1] == '"':
            title = title[1:-1].replace('""', '"')
        identifier = record.pop("id", None)
        return cls(text, title, None if identifier is None else str(identifier), record)

    @classmethod
    def parse_start(cls, start: str) -> "Passage":
        """Read a JSON line that was cut short inside its text, perhaps in the middle of an escape."""
        return cls.parse(re.sub(r"\\(u[0-9a-fA-F]{0,3})?$", "", start) + '"}')

    @property
    def file(self) -> str:
        """The document that it was cut from, if any."""
        return name if isinstance(name := self.fields.get("file"), str) else ""

    @property
    def member(self) -> str:
        """The attachment, or the file in an archive, that it was cut from. Its `file` is the container."""
        return name if isinstance(name := self.fields.get("member"), str) else ""

    @property
    def page(self) -> int | None:
        """The page of its file that it starts on, from 1, if the file has pages."""
        return page if isinstance(page := self.fields.get("page"), int) else None

    @property
    def line(self) -> int | None:
        """The line of its file that it starts on, from 1, if the file is text."""
        return line if isinstance(line := self.fields.get("line"), int) else None

    @property
    def key(self) -> str:
        """What names it in a search's `shown`: its id, or the start of its text if it has none."""
        return f"text:{self.text[:_KEY_LENGTH]}" if self.id is None else self.id

    @property
    def visible_text(self) -> str:
        """Without the other spellings, which are there only to be found by."""
        return _SPELLINGS.sub("", self.text) if self.file else self.text

    def parts(self) -> tuple[str, str, str]:
        """The headings above it, what describes the table that it starts in, and its own text."""
        text = self.visible_text
        found = _CONTEXT.match(text if self.file else "")
        assert found is not None
        return found[1] or "", found[2] or "", text[found.end() :]

    def readable(self) -> str:
        """The passage as one line of plain text, for a model or a person."""
        text = self.visible_text
        if self.file and "\n" in (body := self.parts()[2]):
            # The line breaks and indentation of code, and the ends of a table's rows, have meaning.
            text = " ".join([*text.removesuffix(body).split(), " ⏎ ".join(body.splitlines())])
        else:
            text = " ".join(text.split())
        return f"{self.title}: {text}" if self.title else text

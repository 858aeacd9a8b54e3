"""Reading a corpus line as a passage."""

import json
from dataclasses import dataclass, field
from typing import Any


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

    def readable(self) -> str:
        """The passage as one line of plain text, for a model or a person."""
        text = " ".join(self.text.split())
        return f"{self.title}: {text}" if self.title else text

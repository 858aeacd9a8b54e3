"""Where in its file each line of a document's text stands."""

import json
from bisect import bisect_right
from collections.abc import Mapping
from dataclasses import dataclass, field

Place = Mapping[str, int | str]


@dataclass(slots=True)
class PlaceTable:
    runs: list[tuple[int, Place, int]] = field(default_factory=list)
    """Each has a line of the text, its page or the like, and the file's own number for it, or 0 if none.

    The lines up to the next run are on the same page, and their numbers go up by one.
    """

    @classmethod
    def read(cls, written: str) -> "PlaceTable":
        return cls(json.loads(written or "[]"))

    def write(self) -> str:
        return json.dumps(self.runs, separators=(",", ":")) if self.runs else ""

    def note(self, line: int, place: Place, number: int) -> None:
        """Lines must be noted in order."""
        if self.at(line) != (dict(place) | {"line": number} if number else place):
            self.runs.append((line, place, number))

    def at(self, line: int) -> Place:
        """With no run before it, a line is the file's own."""
        if not (index := bisect_right(self.runs, line, key=lambda run: run[0])):
            return {"line": line}
        first, place, number = self.runs[index - 1]
        return {**place, "line": number + line - first} if number else place

"""The numbers that Word puts before paragraphs, such as a contract's 4.2(a). They are not in the text."""

import re
from typing import NamedTuple

from grepseek.corpus.documents.readers.allowance import spend
from grepseek.corpus.documents.readers.archive import Archive, Element, attribute, child_value

_ROMAN = {"m": 1000, "cm": 900, "d": 500, "cd": 400, "c": 100, "xc": 90, "l": 50, "xl": 40}
_ROMAN |= {"x": 10, "ix": 9, "v": 5, "iv": 4, "i": 1}


class _Level(NamedTuple):
    start: int
    format: str
    pattern: str


class ParagraphNumbering:
    def __init__(self) -> None:
        self._levels: dict[str, dict[int, _Level]] = {}
        self._lists: dict[str, str] = {}
        """The definition that each list uses. Lists that share one also share its counters."""
        self._restarts: dict[str, dict[int, int]] = {}
        self._counts: dict[str, dict[int, int]] = {}

    def read(self, archive: Archive, part: str) -> None:
        for element in archive.elements(part, "abstractNum", "num"):
            if name := attribute(element, "numId"):
                self._lists[name] = child_value(element, "abstractNumId")
                starts = {
                    _depth(each): child_value(each, "startOverride")
                    for each in element.iter("{*}lvlOverride")
                }
                self._restarts[name] = {depth: int(start) for depth, start in starts.items() if start}
            else:
                self._levels[attribute(element, "abstractNumId")] = {
                    _depth(each): _Level(
                        int(child_value(each, "start") or 0),
                        child_value(each, "numFmt"),
                        child_value(each, "lvlText"),
                    )
                    for each in element.iter("{*}lvl")
                }

    def next_label(self, name: str, depth: int) -> str:
        levels = self._levels.get(self._lists.get(name, ""), {})
        if depth not in levels or levels[depth].format in ("bullet", "none"):
            return ""
        counts = self._counts.setdefault(self._lists[name], {})
        restart = self._restarts[name].pop(depth, None)
        counts[depth] = counts.get(depth, levels[depth].start - 1) + 1 if restart is None else restart
        for deeper in [each for each in counts if each > depth]:
            del counts[deeper]

        def number(found: re.Match[str]) -> str:
            level = levels.get(at := int(found[1]) - 1)
            return spelled(counts.get(at, level.start), level.format) if level else ""

        spend(len(levels[depth].pattern))
        return re.sub(r"%(\d)", number, levels[depth].pattern)


def _depth(level: Element) -> int:
    return int(attribute(level, "ilvl") or 0)


def spelled(number: int, format: str) -> str:
    text = f"{number:02}" if format == "decimalZero" else str(number)
    if format.endswith("Letter") and 0 < number < 1000:
        text = chr(ord("a") + (number - 1) % 26) * ((number - 1) // 26 + 1)
    elif format.endswith("Roman") and 0 < number < 4000:
        text = ""
        for letters, value in _ROMAN.items():
            times, number = divmod(number, value)
            text += letters * times
    return text.upper() if format.startswith("upper") else text

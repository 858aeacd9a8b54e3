"""Which of an OpenDocument file's styles hide text, strike it out or make it bold."""

from collections.abc import Iterator

from grepseek.corpus.documents.readers.allowance import spend
from grepseek.corpus.documents.readers.archive import Element, attribute, local_name
from grepseek.corpus.documents.readers.markup import Look

_Name = tuple[str, str]
_FAMILIES = {"span": "text", "p": "paragraph", "h": "paragraph"}


class OpenStyles:
    def __init__(self) -> None:
        self._styles: dict[_Name, tuple[str, dict[str, bool]]] = {}
        """The parent of each, and the fields of a `Look` that it sets."""
        self._inherited: dict[_Name, dict[str, bool]] = {}

    def read(self, group: Element) -> None:
        for style in group.iter("{*}style"):
            text = style.find("{*}text-properties")
            settings = {
                field: value not in off
                for field, name, off in [
                    ("is_struck", "text-line-through-type", ("none",)),
                    ("is_struck", "text-line-through-style", ("none",)),
                    ("is_hidden", "display", ("true", "condition")),
                    ("is_bold", "font-weight", ("normal", "100", "200", "300", "400", "500")),
                ]
                if (value := attribute(text, name))
            }
            name = attribute(style, "family"), attribute(style, "name")
            self._styles[name] = attribute(style, "parent-style-name"), settings

    def look(self, family: str, style: str, around: Look) -> Look:
        if (settings := self._inherited.get((family, style))) is None:
            settings, parent, seen = {}, style, set()
            while (family, parent) in self._styles and parent not in seen:
                spend(1)
                seen.add(parent)
                parent, own = self._styles[family, parent]
                settings = own | settings
            self._inherited[family, style] = settings
        return around._replace(**settings) if settings else around

    def runs(self, element: Element, around: Look) -> Iterator[tuple[str, Look]]:
        """The text of a paragraph, or of a part of one."""
        name = local_name(element)
        look = (
            self.look(_FAMILIES[name], attribute(element, "style-name"), around)
            if name in _FAMILIES
            else around
        )
        yield " " if name in ("s", "tab", "line-break") else element.text or "", look
        for child in element.iterchildren("{*}*"):
            yield from self.runs(child, look)
            yield child.tail or "", look

"""Which of an OpenDocument file's styles hide text, strike it out or make it bold."""

from collections.abc import Iterator

from grepseek.corpus.documents.readers.allowance import spend
from grepseek.corpus.documents.readers.archive import Element, attribute, local_name
from grepseek.corpus.documents.readers.markup import Look

_Name = tuple[str, str]
_STYLE = "{urn:oasis:names:tc:opendocument:xmlns:style:1.0}"
_FIELDS = {"text-line-through-type": "is_struck", "text-line-through-style": "is_struck"}
_FIELDS |= {"display": "is_hidden", "font-weight": "is_bold"}
_OFF = {"none", "normal", "100", "200", "300", "400", "500"}
_FAMILIES = {"span": "text", "p": "paragraph", "h": "paragraph"}


class OpenStyles:
    def __init__(self) -> None:
        self._styles: dict[_Name, tuple[str, dict[str, bool]]] = {}
        """The parent of each, and the fields of a `Look` that it sets."""
        self._inherited: dict[_Name, dict[str, bool]] = {}

    def read(self, group: Element) -> None:
        for style in group.iter("{*}style"):
            settings = {
                _FIELDS[key]: value == "none" if key == "display" else value not in _OFF
                for text in style.iterchildren("{*}text-properties")
                # In this order, the style of a line overrules its type.
                for full, value in sorted(text.items(), reverse=True)
                if (key := full.rpartition("}")[2]) in _FIELDS
            }
            name = style.get(f"{_STYLE}family", ""), style.get(f"{_STYLE}name", "")
            self._styles[name] = style.get(f"{_STYLE}parent-style-name", ""), settings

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

"""Whether a run of a Word document is hidden, struck out or raised, by itself or by its styles."""

from grepseek.corpus.documents.readers.allowance import spend
from grepseek.corpus.documents.readers.archive import Element, attribute, child_value, local_name
from grepseek.corpus.documents.readers.markup import PLAIN, Look

_SWITCHES = ("{*}strike", "{*}dstrike", "{*}vanish")

_Switches = dict[str, bool]


class WordLooks:
    def __init__(self) -> None:
        self._styles: dict[str, tuple[str, _Switches]] = {}
        """The style that each is based on, and what it sets itself."""
        self._inherited: dict[str, _Switches] = {}
        self._is_any_on = False
        self._paragraph: tuple[Element | None, _Switches] = None, {}

    def read_style(self, style: Element) -> None:
        own = _switches(style.find("{*}rPr"))
        self._styles[attribute(style, "styleId")] = child_value(style, "basedOn"), own
        self._is_any_on |= any(own.values())

    def of_run(self, run: Element) -> tuple[bool, Look]:
        """Whether it is raised, and how else it looks."""
        spend(1)
        properties = run.find("{*}rPr")
        on = _switches(properties)
        if self._is_any_on:
            paragraph, character = self._of_paragraph(run), self._of_style(child_value(properties, "rStyle"))
            # What both styles switch on is off, except for a double strike.
            both = {
                name: False for name in ("strike", "vanish") if paragraph.get(name) and character.get(name)
            }
            on = {name: True for name, is_on in (*paragraph.items(), *character.items()) if is_on} | both | on
        look = Look(on.get("strike") or on.get("dstrike", False), on.get("vanish", False)) if on else PLAIN
        return child_value(properties, "vertAlign") == "superscript", look

    def _of_paragraph(self, run: Element) -> _Switches:
        paragraph = next(run.iterancestors("{*}p"), run)
        if paragraph is not self._paragraph[0]:
            self._paragraph = paragraph, self._of_style(child_value(paragraph.find("{*}pPr"), "pStyle"))
        return self._paragraph[1]

    def _of_style(self, name: str) -> _Switches:
        if name not in self._inherited:
            found: _Switches = {}
            base, seen = name, set()
            while base in self._styles and base not in seen:
                spend(1)
                seen.add(base)
                base, own = self._styles[base]
                found = own | found
            self._inherited[name] = found
        return self._inherited[name]


def _switches(properties: Element | None) -> _Switches:
    if properties is None:
        return {}
    found = properties.iterchildren(_SWITCHES)
    return {local_name(each): attribute(each, "val") not in ("0", "false", "off") for each in found}

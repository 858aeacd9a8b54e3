"""HTML: the text that a reader sees, with the lines of the source that it comes from."""

import re

from lxml import etree

from grepseek.corpus.documents.document import (
    HEADING,
    LINE,
    PARAGRAPH,
    Document,
    Section,
    Unreadable,
    clean,
    decode,
)

_DECLARED = re.compile(rb"""<(?:meta[^>]+charset|\?xml[^>]+encoding)\s*=\s*["']?([\w-]+)""", re.IGNORECASE)
# A browser reads these labels as their supersets, and pages rely on it.
_READ_AS = {"utf-8": "utf-8-sig", "iso-8859-1": "cp1252", "us-ascii": "cp1252", "gb2312": "gb18030"}
_NOT_TEXT = {"head", "script", "style", "template", "noscript", "svg", "nav"}
_BREAKS = {
    **dict.fromkeys(["h1", "h2", "h3", "h4", "h5", "h6"], HEADING),
    **dict.fromkeys(["p", "pre", "blockquote", "table", "ul", "ol", "dl", "hr", "figure"], PARAGRAPH),
    **dict.fromkeys(["section", "article", "aside", "header", "footer", "main", "details"], PARAGRAPH),
    **dict.fromkeys(["div", "br", "li", "dt", "dd", "tr", "td", "th", "caption", "figcaption"], LINE),
    **dict.fromkeys(["address", "summary", "option", "legend", "button", "center", "form"], LINE),
}


def read_html(data: bytes) -> Document:
    declared = _DECLARED.search(data[:2048]) if not data.startswith(b"\xef\xbb\xbf") else None
    label = declared[1].decode().lower() if declared else "utf-8"
    parser = etree.HTMLParser(encoding="utf-8", huge_tree=True)
    root = etree.fromstring(decode(data, _READ_AS.get(label, label)).encode(), parser)
    if root is None:
        return Document([])
    writer = _Writer()
    # Menus and sidebars repeat on every page of a site.
    main = root.xpath("//main | //*[@role='main']")
    writer.write(main[0] if len(main) == 1 else root)
    if not writer.section.pieces and root.xpath("//script | //img"):
        raise Unreadable("it has no text outside its scripts and images")
    fatal = next(iter(parser.error_log.filter_from_fatals()), None)
    problem = f"the text after line {fatal.line}: {fatal.message}" if fatal else ""
    title, heading = clean(root.findtext("head/title") or ""), clean(writer.first_heading).rstrip("¶# ")
    # A title is often the heading with the site's name added.
    title = heading if heading and (not title or title.startswith(heading)) else title
    return Document([writer.section], title, problem=problem)


class _Writer:
    def __init__(self) -> None:
        self.section = Section()
        self.first_heading = ""
        self._number = 1
        self._line: list[str] = []

    def write(self, top: etree._Element) -> None:
        walk = etree.iterwalk(top, events=("start", "end", "comment", "pi"))
        for event, element in walk:
            if kind := _BREAKS.get(str(element.tag)):
                self._end_line()
                # What follows a heading stays with it.
                self.section.add_break(LINE if kind == HEADING and event == "end" else kind)
            if event != "start":
                self._add("" if element is top else element.tail)
            elif element.tag in _NOT_TEXT or element.get("class") == "headerlink":
                walk.skip_subtree()
            else:
                if (element.sourceline or 0) > self._number and not self._line:
                    self._number = element.sourceline or 0
                if element.tag == "h1" and not self.first_heading:
                    self.first_heading = element.xpath("string()")
                self._add(element.text)
        self._end_line()

    def _add(self, text: str | None) -> None:
        for index, part in enumerate((text or "").split("\n")):
            if index:
                self._end_line()
                self._number += 1
            if part and (self._line or not part.isspace()):
                self._line.append(part)

    def _end_line(self) -> None:
        if self._line:
            self.section.add(self._number, "".join(self._line))
            self._line = []

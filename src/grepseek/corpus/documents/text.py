"""Plain text, source code and Markdown."""

import re

from grepseek.corpus.documents.document import HEADING, PARAGRAPH, Document, Section, decode

_FRONT_MATTER = re.compile(r"---[ \t]*\n(.*?)\n---[ \t]*$", re.DOTALL | re.MULTILINE)
_TITLE_FIELD = re.compile(r"^title:[ \t]*(\S.*)", re.MULTILINE)
_HEADING = re.compile(r" {0,3}(#{1,6})[ \t]+(.*)")
_UNDERLINE = re.compile(r"={3,}\s*")
_QUOTE_MARKS = re.compile(r"^(?:> ?)+")
_EMBEDDED_IMAGE = re.compile(r"(?<=;base64,)[A-Za-z0-9+/=]+")


def read_text(data: bytes) -> Document:
    section = Section()
    for number, line in enumerate(decode(data).split("\n"), 1):
        if not line.strip():
            section.add_break(PARAGRAPH)
        section.add(number, line)
    return Document([section])


def read_markdown(data: bytes) -> Document:
    """The markup stays, since people search for what they typed."""
    text = decode(data)
    if ";base64," in text:
        text = _EMBEDDED_IMAGE.sub("", text)
    section, title, fence, previous = Section(), _declared_title(text), "", ""
    for number, line in enumerate(text.split("\n"), 1):
        opening = line.lstrip()[:3]
        if not opening:
            section.add_break(PARAGRAPH)
        elif fence:
            fence = "" if opening == fence else fence
        elif opening in ("```", "~~~"):
            fence = opening
        elif opening[0] == "#" and (heading := _HEADING.match(line)):
            section.add_break(HEADING)
            if not title and (heading[1] == "#" or not section.pieces):
                title = heading[2].rstrip().rstrip("#").rstrip() if " #" in heading[2] else heading[2]
        elif not title and _UNDERLINE.fullmatch(line):
            title = previous
        elif line[0] == ">":
            # They would stand in the middle of a phrase that is wrapped.
            line = _QUOTE_MARKS.sub("", line)
        section.add(number, line)
        previous = line
    return Document([section], title)


def _declared_title(text: str) -> str:
    front = _FRONT_MATTER.match(text)
    field = _TITLE_FIELD.search(front[1]) if front else None
    return field[1].strip().strip("\"'") if field else ""

"""PPTX, by anydoc. That does not say where a slide ends, so it is given one slide at a time."""

from collections.abc import Iterator
from itertools import repeat

from grepseek.corpus.documents.document import ONLY_IMAGES, Block, Document, Section, Text, some_of, titled
from grepseek.corpus.documents.readers.anydoc import converted
from grepseek.corpus.documents.readers.archive import (
    Archive,
    Relationship,
    attribute,
    links_part,
    packed,
    unread_parts,
)
from grepseek.corpus.documents.readers.markup import comment

_SHOWN_PARTS = ("slideLayout", "notesSlide", "chart", "diagramData")
_OPENING = (
    '<presentation xmlns="http://schemas.openxmlformats.org/presentationml/2006/main" xmlns:r='
    '"http://schemas.openxmlformats.org/officeDocument/2006/relationships">'
    '<sldIdLst><sldId id="256" r:id="only"/></sldIdLst></presentation>'
)
_LINKS = (
    '<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">'
    '<Relationship Type="http://schemas.openxmlformats.org/officeDocument/2006/relationships/slide"'
    ' Id="only" Target="/{}"/></Relationships>'
)


def read_pptx(document: Document) -> Iterator[Block]:
    pictures, embedded = [], list[Relationship]()
    with Archive(document.path) as archive:
        main = archive.main_part("ppt/presentation.xml")
        parts = archive.links(main)
        ids = [attribute(each, "id") for each in archive.elements(main, "sldId")]
        for number, slide in enumerate((parts[each].part for each in ids if each in parts), 1):
            links = list(archive.links(slide).values())
            found = [
                *converted(_alone(archive, slide, links), "pptx", repeat(0)),
                *_comments(archive, links),
            ]
            if not found and any(link.kind == "image" for link in links):
                pictures.append(number)
            embedded += [link for link in links if link.kind != "chart"]
            yield Section({"slide": number})
            yield from titled(document, found) if number == 1 else found
    lost = f"{some_of(pictures, 'slide')}: {ONLY_IMAGES}" if pictures else ""
    document.problem = "; ".join(filter(None, [lost, unread_parts(embedded)]))


def _alone(archive: Archive, slide: str, links: list[Relationship]) -> bytes:
    wanted = [slide, links_part(slide), *(part for kind, part in links if kind in _SHOWN_PARTS)]
    parts = {name: archive.whole(name) for name in wanted if name == slide or archive.has(name)}
    parts["ppt/presentation.xml"] = _OPENING.encode()
    parts["ppt/_rels/presentation.xml.rels"] = _LINKS.format(slide).encode()
    return packed(parts)


def _comments(archive: Archive, links: list[Relationship]) -> Iterator[Text]:
    for part in (part for kind, part in links if kind == "comments"):
        yield from (
            Text(0, comment("", "".join(each.itertext()))) for each in archive.elements(part, "text", "p")
        )

"""EPUB, whose chapters are HTML. A book has no fixed pages, so each paragraph counts as a line."""

from collections.abc import Iterator
from itertools import count

from grepseek.base import Undecodable, decode_labelled
from grepseek.corpus.documents.document import (
    ONLY_IMAGES,
    Aside,
    Block,
    Document,
    Section,
    Table,
    Unreadable,
    some_names,
)
from grepseek.corpus.documents.readers.archive import Archive, beside, local_name
from grepseek.corpus.documents.readers.declared_encoding import declared_encoding
from grepseek.corpus.documents.readers.html import html_blocks


def read_epub(document: Document) -> Iterator[Block]:
    numbers, lost = count(1), dict[str, list[str]]()
    with Archive(document.path) as archive:
        document.title, chapters = _contents(archive)
        locked = _locked_parts(archive)
        for chapter in chapters:
            yield Section(keeps_headings=True)
            try:
                if chapter in locked:
                    raise Unreadable("locked by DRM")
                data = archive.whole(chapter)
                for block in html_blocks(decode_labelled(data, declared_encoding(data), document.encoding)):
                    if not isinstance(block, Section | Table | Aside):
                        block.number = next(numbers)
                    yield block
            except (Unreadable, Undecodable) as cause:
                lost.setdefault(str(cause), []).append(chapter)
    if next(numbers) == 1 and not lost:
        raise Unreadable(f"it has {ONLY_IMAGES}")
    document.problem = "; ".join(f"{some_names(parts)}: {cause}" for cause, parts in lost.items())


def _contents(archive: Archive) -> tuple[str, list[str]]:
    """The title, and the chapters in their order."""
    [package, *_] = [each.get("full-path") for each in archive.elements("META-INF/container.xml", "rootfile")]
    title, parts, order = "", {}, []
    for element in archive.elements(package, "title", "item", "itemref"):
        if local_name(element) == "title":
            title = title or element.text or ""
        elif local_name(element) == "itemref":
            order.append(element.get("idref"))
        elif "html" in element.get("media-type", "html"):
            parts[element.get("id")] = beside(package, element.get("href"))
    return title, [parts[each] for each in order if each in parts]


def _locked_parts(archive: Archive) -> set[str]:
    listing = "META-INF/encryption.xml"
    references = archive.elements(listing, "CipherReference") if archive.has(listing) else ()
    return {beside("", each.get("URI", "")) for each in references}

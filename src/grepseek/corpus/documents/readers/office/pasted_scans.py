"""A document that has pictures and no text, which is how some people keep a scan."""

import posixpath
from collections.abc import Iterator, Sequence

from grepseek.corpus.documents.document import Block, Document, Unreadable
from grepseek.corpus.documents.readers.archive import Archive
from grepseek.corpus.documents.readers.members import member_blocks


def pasted_scans(document: Document, archive: Archive, pictures: Sequence[str]) -> Iterator[Block]:
    """`pictures` are parts of the archive."""
    files = ((posixpath.basename(part), archive.whole(part)) for part in pictures if archive.has(part))
    has_text = False
    for block in member_blocks(document, files):
        has_text = True
        yield block
    if pictures and not (has_text or document.problem):
        raise Unreadable("it has only pictures, in which no text was found")

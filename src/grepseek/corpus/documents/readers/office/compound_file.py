"""The container of Office 97 to 2003. Its streams say which program wrote it."""

from collections.abc import Iterator

import olefile

from grepseek.corpus.documents.document import Block, Document, Unreadable
from grepseek.corpus.documents.readers.archive import ENCRYPTED


def read_compound_file(document: Document) -> Iterator[Block]:
    with olefile.OleFileIO(str(document.path)) as streams:
        if streams.exists("EncryptedPackage"):
            raise Unreadable(ENCRYPTED)
        if streams.exists("WordDocument"):
            from grepseek.corpus.documents.readers.office.old_word import word_blocks

            yield from word_blocks(document)
        elif streams.exists("PowerPoint Document"):
            from grepseek.corpus.documents.readers.office.old_slides import slide_blocks

            content, user = (whole_stream(streams, name) for name in ("PowerPoint Document", "Current User"))
            yield from slide_blocks(document, content, user)
        elif name := next(filter(streams.exists, ("Workbook", "Book")), None):
            from grepseek.corpus.documents.readers.office.old_excel import workbook_blocks

            yield from workbook_blocks(document, whole_stream(streams, name))
        else:
            raise Unreadable(f"it is broken, or not a {document.path.suffix} file")


def whole_stream(streams: olefile.OleFileIO, name: str) -> bytes:
    """olefile gives what there is of a stream in a file that was cut short."""
    content: bytes = streams.openstream(name).read() if streams.exists(name) else b""
    if not content or len(content) < streams.get_size(name):
        raise Unreadable(f"it is broken: its stream {name} is missing or cut short")
    return content

from collections.abc import Iterator

from grepseek.corpus.documents.document import Block, Document, Unreadable
from grepseek.search import Why


def read_picture(document: Document) -> Iterator[Block]:
    raise Unreadable(Why.NotADocument)

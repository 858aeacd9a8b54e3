"""A page of one of a corpus's PDFs as a picture for a model, which must see no more than a search may."""

from pathlib import Path

from grepseek.base import GrepSeekError
from grepseek.corpus.browse.files import Files
from grepseek.corpus.documents.readers.pdf.reader import Picture, picture_of_page
from grepseek.search import NoSuchFile, Root, file_named, plain_path

_OF_A_SCAN = "run OCR"
"""It is in the cause of every page that has a picture and no text that can be read."""


def draw_page(files: Files, path: str, page: int) -> tuple[str, Picture]:
    """The name of the document that `path` means, and the picture of its page."""
    name, corpus = _one_document(files, path), files.corpus.describe()
    if not name.lower().endswith(".pdf"):
        raise GrepSeekError(f"only a PDF has pictures of its pages, and {name} is none")
    if name in dict(corpus.left_out):
        raise GrepSeekError(f"a secret was taken out of {name}, and a picture would show it. Read its text")
    if page < 1:
        raise GrepSeekError("pages are counted from 1")
    # Text that was never read was never checked for secrets. A scan has no text to check.
    cause = dict(corpus.unread).get(name)
    if cause and _OF_A_SCAN not in cause:
        passages = files.corpus.passages(name, files.timeout, files.cancel)
        if all(passage.page != page for passage in passages):
            raise GrepSeekError(f"page {page} of {name} was not read, so it is not drawn: {cause}")
    file = file_named(name, [Root(Path(source), root) for source, root in corpus.sources])
    if file is None:
        raise GrepSeekError(f"{name} can be drawn only where its folder is the corpus, on this machine")
    return name, picture_of_page(file, page)


def _one_document(files: Files, path: str) -> str:
    """A scan has no passages, so it is not among the corpus's files."""
    wanted = plain_path(files.within(path))
    unread = [name for name, _ in files.corpus.describe().unread]
    if wanted.lstrip("/") in unread:
        return wanted.lstrip("/")
    try:
        return files.one(path)
    except NoSuchFile:
        if len(scans := [name for name in unread if name.endswith(f"/{wanted}")]) == 1:
            return scans[0]
        raise

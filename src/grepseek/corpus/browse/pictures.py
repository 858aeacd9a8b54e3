"""A page of one of a corpus's PDFs as a picture for a model, which must see no more than a search may."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from grepseek.base import GrepSeekError
from grepseek.corpus.browse.files import Files
from grepseek.corpus.documents.readers.members import content_of, private_copy
from grepseek.corpus.documents.readers.ocr.scans import FAILED, WAITING
from grepseek.corpus.documents.readers.pdf.reader import Picture, picture_of_page
from grepseek.search import NoSuchFile, Root, file_named, plain_path
from grepseek.text import Passage

_OF_A_SCAN = "OCR"
"""It is in the cause of every page that has a picture and no text that can be read."""


def draw_page(files: Files, path: str, page: int) -> tuple[str, Picture]:
    """The name of the document that `path` means, and the picture of its page."""
    (name, inside), corpus = _one_document(files, path), files.corpus.describe()
    shown = f"{name}/{inside[0].member}" if inside else name
    if not shown.lower().endswith(".pdf"):
        raise GrepSeekError(f"only a PDF has pictures of its pages, and {shown} is none")
    if name in dict(corpus.left_out):
        raise GrepSeekError(f"a secret was taken out of {name}, and a picture would show it. Read its text")
    if page < 1:
        raise GrepSeekError("pages are counted from 1")
    # Text that was never read was never checked for secrets. OCR has done what it can with a scan.
    # A container's cause may be that of another member.
    cause = dict(corpus.unread).get(name)
    if cause and (WAITING in cause or FAILED in cause):
        raise GrepSeekError(
            f"{name} has scans that were not checked for secrets, so it is not drawn: {cause}"
        )
    if cause and (inside or _OF_A_SCAN not in cause):
        passages = inside or [
            one for one in files.corpus.passages(name, files.timeout, files.cancel) if not one.member
        ]
        if all(passage.page != page for passage in passages):
            raise GrepSeekError(f"page {page} of {shown} was not read, so it is not drawn: {cause}")
    file = file_named(name, [Root(Path(source), root) for source, root in corpus.sources])
    if file is None:
        raise GrepSeekError(f"{name} can be drawn only where its folder is the corpus, on this machine")
    with source_file(file, inside[0] if inside else None) as pdf:
        return shown, picture_of_page(pdf, page)


@contextmanager
def source_file(file: Path, passage: Passage | None, encoding: str | None = None) -> Iterator[Path]:
    """The file itself, or a copy of its member if the passage was cut from one."""
    if passage is None or not passage.member:
        yield file
        return
    content = content_of(file, passage.member, passage.fields.get("message"), encoding)
    with private_copy([content], Path(passage.member).suffix) as copy:
        yield copy


def _one_document(files: Files, path: str) -> tuple[str, list[Passage]]:
    """Its name, and the passages of its member if the path means one.

    A scan may have no passages, and is then not among the corpus's files.
    """
    wanted = plain_path(files.within(path))
    unread = [name for name, _ in files.corpus.describe().unread]
    if wanted.lstrip("/") in unread:
        return wanted.lstrip("/"), []
    try:
        return files.one(path), []
    except NoSuchFile:
        if len(scans := [name for name in unread if name.endswith(f"/{wanted}")]) == 1:
            return scans[0], []
    member, passages = files.passages(path)
    return passages[0].file, [each for each in passages if each.member == member] or passages

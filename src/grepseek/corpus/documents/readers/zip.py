"""ZIP archives of files. `archive` reads those that are one document."""

import stat
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import suppress
from functools import partial

from grepseek.base import Undecodable, decode
from grepseek.corpus.documents.document import Block, Document, Unreadable
from grepseek.corpus.documents.readers.allowance import check_room
from grepseek.corpus.documents.readers.listed_files import left_out_of, with_its_folders
from grepseek.corpus.documents.readers.members import Member, Members, whole_name
from grepseek.corpus.documents.redaction import secret_by_name
from grepseek.search import SECRET, Why

MOST_LIST_MB = 20
MOST_NAME_LETTERS = 1000

_ENCRYPTED, _NAME_IS_UTF_8 = 0x1, 0x800
_SIZE_OF_THE_LIST = 5
# Systems add these by themselves, and they have no text to miss.
_LITTER = ("__MACOSX", ".DS_Store", "Thumbs.db", "__pycache__")


def read_zip(document: Document) -> Iterator[Block]:
    members, has_text = Members(document), False
    with _opened(document) as archive:
        chosen = list(_chosen(archive, document, members))
        check_room(len(chosen), sum(member.size for member in chosen))
        for block in members.blocks(chosen):
            has_text = True
            yield block
    members.report()
    if any(member.size for member in chosen) and not (has_text or document.problem):
        raise Unreadable(Why.NotADocument)


def _opened(document: Document) -> zipfile.ZipFile:
    try:
        # zipfile parses the whole list of members as it opens, and has no public way to ask its size.
        with document.path.open("rb") as file:
            end = zipfile._EndRecData(file)  # type: ignore[attr-defined]
        if end and end[_SIZE_OF_THE_LIST] > MOST_LIST_MB * 10**6:
            raise Unreadable(f"its list of files is past the limit of {MOST_LIST_MB} MB")
        return zipfile.ZipFile(document.path)
    except zipfile.BadZipFile:
        raise Unreadable("it is broken, or not a .zip file") from None


def _chosen(archive: zipfile.ZipFile, document: Document, members: Members) -> Iterator[Member]:
    files = (entry for entry in archive.infolist() if not entry.filename.endswith(("/", "\\")))
    named = [(whole_name(_name(entry, document.encoding)), entry) for entry in files]
    named = [(name, entry) for name, entry in named if not _is_litter(name)]
    whys = left_out_of({name: _unpacked(archive, entry) for name, entry in named if not _why_unread(entry)})
    for name, entry in named:
        if len(entry.filename) > MOST_NAME_LETTERS:
            members.miss(name, _why_unread(entry))
            continue
        unwanted = next((each for each in with_its_folders(name) if each in whys), "")
        # `Members` judges secrets, since the user may have asked for them.
        if unwanted and whys[unwanted] not in SECRET:
            is_secret = unwanted == name and secret_by_name(name)
            members.miss(unwanted, f"left out, since {is_secret or whys[unwanted]}")
        elif cause := _why_unread(entry):
            members.miss(name, cause)
        else:
            yield Member(name, entry.file_size, _unpacked(archive, entry))


def _is_litter(name: str) -> bool:
    return any(part in _LITTER or part.startswith("._") for part in name.split("/"))


def _why_unread(entry: zipfile.ZipInfo) -> str:
    if stat.S_ISLNK(entry.external_attr >> 16):
        return f"left out, since {Why.Link}"
    if len(entry.filename) > MOST_NAME_LETTERS:
        return f"its name is past the limit of {MOST_NAME_LETTERS:,} letters"
    if entry.flag_bits & _ENCRYPTED:
        return "it is encrypted; unpack it with its password"
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        # zipfile unpacks the others with no bound, if at all.
        return "it is compressed by a method other than Deflate; unpack it"
    return ""


def _name(entry: zipfile.ZipInfo, encoding: str | None) -> str:
    """zipfile takes an unmarked name for code page 437, but macOS and Linux write UTF-8 with no mark."""
    if not (entry.flag_bits & _NAME_IS_UTF_8 or entry.filename.isascii()):
        with suppress(Undecodable, UnicodeEncodeError):
            return decode(entry.filename.encode("cp437"), encoding)
    return entry.filename


def _unpacked(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> Iterator[bytes]:
    """zipfile gives no more than the size that is declared."""
    try:
        with archive.open(entry) as file:
            yield from iter(partial(file.read, 1 << 20), b"")
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, OSError, ValueError):
        raise Unreadable("it is damaged") from None

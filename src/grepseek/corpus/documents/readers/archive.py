"""The zip archives of XML that office documents and books are, read a piece at a time."""

import io
import posixpath
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple, TypeAlias
from urllib.parse import unquote

from lxml import etree

from grepseek.corpus.documents.document import Unreadable, some_names
from grepseek.corpus.documents.readers.allowance import spend

MOST_UNPACKED_MB = 1000
MOST_SWOLLEN_MB = 50
"""For an archive that unpacks to `_SWOLLEN` times its size, as no document does."""
MOST_PIECE_MB = 20
"""Of XML that is in memory at once, such as a paragraph, a row, a slide or a chapter."""
ENCRYPTED = "it is encrypted; save a copy without the password"

_SWOLLEN = 100
_UNREAD = ("oleObject", "package", "aFChunk", "chart")
_CHUNK_BYTES = 1 << 16
# What is unpacked is paid for each time, since a list of sheets, slides or chapters can name one part often.
_STEPS_TO_OPEN, _STEPS_TO_HAND_OVER, _BYTES_A_STEP = 100, 5, 100
# These are never unpacked, and can be packed very tightly.
_BITMAPS = (".bmp", ".emf", ".wmf", ".tif", ".tiff")
_OLD_OFFICE_MARK = b"\xd0\xcf\x11\xe0"

Element: TypeAlias = etree._Element


class Relationship(NamedTuple):
    kind: str
    """The last word of its type, such as "slide", which is the same in Strict and in Transitional OOXML."""
    part: str


class Archive(zipfile.ZipFile):
    def __init__(self, path: Path) -> None:
        try:
            super().__init__(path)
        except zipfile.BadZipFile:
            raise Unreadable(_why_no_archive(path)) from None
        try:
            self._check(path.stat().st_size)
        except Unreadable:
            self.close()
            raise
        self._names = {name.casefold(): name for name in self.namelist()}

    def has(self, part: str) -> bool:
        return part.casefold() in self._names

    def whole(self, part: str) -> bytes:
        member = self._member(part)
        if member.file_size > MOST_PIECE_MB * 10**6:
            raise Unreadable(f"its part {part} unpacks to more than the limit of {MOST_PIECE_MB} MB")
        with self.open(member) as file:
            # Asked for everything, zipfile would unpack it all before it cut it to the size declared.
            content = file.read(member.file_size)
        spend(_STEPS_TO_OPEN + _STEPS_TO_HAND_OVER * _steps_in(content))
        return content

    def elements(self, part: str, *names: str) -> Iterator[Element]:
        """Each outermost element with one of these names, in any namespace. It lasts until the next one."""
        tags = [f"{{*}}{name}" for name in names]
        parser = etree.XMLPullParser(("start", "end"), tag=tags, resolve_entities=False, no_network=True)
        depth = held = 0
        spend(_STEPS_TO_OPEN)
        with self.open(self._member(part)) as file:
            try:
                while chunk := file.read(_CHUNK_BYTES):
                    if (held := held + len(chunk)) > MOST_PIECE_MB * 10**6:
                        raise Unreadable(f"a piece of {part} is past the limit of {MOST_PIECE_MB} MB")
                    spend(_steps_in(chunk))
                    parser.feed(chunk)
                    last, handed_over = None, 0
                    for event, element in parser.read_events():
                        depth += 1 if event == "start" else -1
                        if not depth:
                            handed_over += 1
                            yield (last := element)
                    spend(handed_over * _STEPS_TO_HAND_OVER)
                    if last is not None:
                        held = 0
                        _forget_up_to(last)
                parser.close()
            except (etree.XMLSyntaxError, zipfile.BadZipFile, zlib.error) as error:
                raise Unreadable(f"its part {part} is broken ({error})") from None

    def links(self, part: str = "") -> dict[str, Relationship]:
        """The parts that an OOXML part refers to, by the ids that it uses. By default, the archive's own."""
        listing = links_part(part)
        if not self.has(listing):
            return {}
        return {
            link.get("Id"): Relationship(
                link.get("Type").rpartition("/")[2], beside(part, link.get("Target"))
            )
            for link in self.elements(listing, "Relationship")
            if link.get("TargetMode") != "External"
        }

    def main_part(self, usual: str) -> str:
        return next((part for kind, part in self.links().values() if kind == "officeDocument"), usual)

    def _member(self, part: str) -> zipfile.ZipInfo:
        if not self.has(part):
            raise Unreadable(f"it is broken, or not what its name says: it has no {part}")
        return self.getinfo(self._names[part.casefold()])

    def _check(self, packed: int) -> None:
        if any(member.flag_bits & 1 for member in self.infolist()):
            raise Unreadable(ENCRYPTED)
        # Documents use no other method, and zipfile unpacks the others with no bound.
        if any(
            each.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for each in self.infolist()
        ):
            raise Unreadable("it is compressed in a way that documents are not; open it and save it again")
        # zipfile reads no more of a member than the size that it declares.
        unpacked = sum(each.file_size for each in self.infolist() if not each.filename.endswith(_BITMAPS))
        if unpacked > MOST_UNPACKED_MB * 10**6:
            raise Unreadable(f"it unpacks to more than the limit of {MOST_UNPACKED_MB} MB")
        if unpacked > max(MOST_SWOLLEN_MB * 10**6, _SWOLLEN * packed):
            raise Unreadable(
                f"it unpacks to over {_SWOLLEN} times its size, past the limit of {MOST_SWOLLEN_MB} MB"
            )


def beside(part: str, address: str) -> str:
    """The part that an address in another part means."""
    return posixpath.normpath(posixpath.join("/", posixpath.dirname(part), unquote(address))).lstrip("/")


def links_part(part: str) -> str:
    return posixpath.join(posixpath.dirname(part), "_rels", f"{posixpath.basename(part)}.rels")


def unread_parts(links: Iterable[Relationship]) -> str:
    """Names the files and charts inside an OOXML document, which no reader opens."""
    names = [posixpath.basename(part) for kind, part in links if kind in _UNREAD]
    return f"what is embedded in it: {some_names(names)}" if names else ""


def local_name(element: Element) -> str:
    return str(element.tag).rpartition("}")[2]


def attribute(element: Element | None, name: str) -> str:
    """Of an attribute that has a namespace, whichever that is."""
    pairs = () if element is None else element.items()
    return next((value for key, value in pairs if key.endswith("}" + name)), "")


def child_value(parent: Element | None, child: str) -> str:
    """How Word stores a setting."""
    return "" if parent is None else attribute(parent.find(f"{{*}}{child}"), "val")


def packed(parts: Mapping[str, bytes]) -> bytes:
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as writer:
        for name, content in parts.items():
            writer.writestr(name, content)
    return archive.getvalue()


def _steps_in(xml: bytes) -> int:
    """One for each element, and a few for its length."""
    return xml.count(b"<") - xml.count(b"</") + len(xml) // _BYTES_A_STEP


def _forget_up_to(element: Element) -> None:
    for each in (element, *element.iterancestors()):
        if (parent := each.getparent()) is not None:
            del parent[: parent.index(each)]


def _why_no_archive(path: Path) -> str:
    with path.open("rb") as file:
        if file.read(4) == _OLD_OFFICE_MARK:
            return f"it is encrypted, or in Office's old format; save it as an unprotected {path.suffix}"
    return f"it is broken, or not a {path.suffix} file"

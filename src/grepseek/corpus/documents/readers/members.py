"""Files inside other files, such as attachments, which are read as they would be in a folder."""

import re
import tempfile
from collections import Counter, deque
from collections.abc import Generator, Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from grepseek.base import Cancelled, GrepSeekError, Undecodable, janitor
from grepseek.corpus.documents.document import Block, Document, Row, Section, Unreadable, clean, some_names
from grepseek.corpus.documents.readers.allowance import (
    PastLimit,
    allowance_for,
    check_room,
    spend,
    start_member,
)
from grepseek.corpus.documents.readers.file_types import PICTURES, read_blocks
from grepseek.corpus.documents.redaction import secret_by_content, secret_by_name, without_keys
from grepseek.corpus.documents.titles import telling_title
from grepseek.search import NO_DOCUMENT, Why

MOST_DEPTH = 4

_LONGEST_NAME, _LONGEST_CAUSE, _CAUSES_SHOWN = 300, 400, 8
_SUFFIX = re.compile(r"\.[a-z0-9]{1,10}")
_ANY_PICTURE = (*PICTURES, ".gif", ".heic", ".ico", ".svg", ".emf", ".wmf")

Place = Mapping[str, int | str]
_NOWHERE: Place = {}


class Member(NamedTuple):
    name: str
    size: int
    chunks: Iterable[bytes]
    """No more than `size` bytes. They are asked for only if it is to be read, and may raise `Unreadable`."""
    suffix: str = ""
    """It chooses the reader, in place of that of its name."""


class MemberName(Row):
    """The line above a member in its container's text. No passage has it, since their places say it."""


class _Nesting(NamedTuple):
    prefix: str = ""
    depth: int = 0
    message: int | str | None = None
    """The outermost one that the file is attached to."""


@dataclass
class _Found(BaseException):
    """No reader may take it for a fault."""

    content: bytes


_nesting: ContextVar[_Nesting] = ContextVar("nesting", default=_Nesting())  # noqa: B039 (it is a tuple)
_sought: ContextVar[tuple[str, int | None] | None] = ContextVar("sought", default=None)


def member_blocks(document: Document, files: Iterable[tuple[str, bytes]]) -> Iterator[Block]:
    """Of files that are given by name and content. It adds to `document.problem`, so set that first.

    Any text of the container's own that follows needs a new `Section`.
    """
    members = Members(document)
    yield from members.blocks(Member(name, len(content), [content]) for name, content in files)
    members.report()


def content_of(path: Path, member: str, message: int | None, encoding: str | None = None) -> bytes:
    """Finds a member by its place. One that is left out is never found."""
    token, size = _sought.set((member, message)), path.stat().st_size
    try:
        with allowance_for(size):
            deque(read_blocks(Document(path, (), encoding, keeps_secrets=False), size), 0)
    except _Found as found:
        return found.content
    except Exception as error:
        raise GrepSeekError(f"cannot open {member} in {path.name}: {cause_of(error)}") from None
    finally:
        _sought.reset(token)
    raise GrepSeekError(f"{member} was not found in {path.name}")


def is_passed_over(message: int) -> bool:
    """Whether `content_of` is seeking a member of another message, so that this one need not be parsed."""
    sought = _sought.get()
    return sought is not None and sought[1] != (_nesting.get().message or message)


def cause_of(error: Exception) -> str:
    """A parser can fail in any way on a damaged file, and one file must not stop a build."""
    if isinstance(error, Unreadable | Undecodable | PastLimit):
        return str(error)
    return f"it is broken ({type(error).__name__}: {str(error)[:200]})"


@contextmanager
def private_copy(chunks: Iterable[bytes], suffix: str) -> Iterator[Path]:
    """Only its owner can read it, and it is deleted even if this process is killed."""
    suffix = suffix.lower() if _SUFFIX.fullmatch(suffix.lower()) else ""
    with tempfile.NamedTemporaryFile(suffix=suffix, dir=janitor().folder) as file:
        file.writelines(chunks)
        file.flush()
        yield Path(file.name)


def shown_name(name: str) -> str:
    # It is shortened first, since what is left of a part might be "..".
    return _without_dots(whole_name(name)[-_LONGEST_NAME:])


def whole_name(name: str) -> str:
    """A file is judged by this, since what hides it may be at the start."""
    return _without_dots(without_keys(clean(name).replace("\\", "/")))


def _without_dots(name: str) -> str:
    parts = name.split("/")
    return "/".join(part for part in parts if part not in ("", ".", "..")) or "unnamed"


class Members:
    """Reads those of one container, and keeps account of what was not read."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self._missed: dict[str, dict[str, None]] = {}

    def miss(self, name: str, cause: str, place: Place = _NOWHERE) -> None:
        label = f"{shown_name(name)}/" if name.endswith("/") else shown_name(name)
        if "message" in place:
            label += f" (message {place['message']})"
        self._missed.setdefault(cause[:_LONGEST_CAUSE], {})[label] = None

    def report(self) -> None:
        """Adds to the container's problem."""
        causes = [f"{some_names(list(names))}: {cause}" for cause, names in self._missed.items()]
        if more := sum(map(len, list(self._missed.values())[_CAUSES_SHOWN:])):
            causes[_CAUSES_SHOWN:] = [f"and {more:,} more"]
        self._document.problem = "; ".join(filter(None, [self._document.problem, *causes]))

    def blocks(self, members: Iterable[Member], place: Place = _NOWHERE) -> Iterator[Block]:
        """`place` is where in the container they are, such as a message."""
        taken = Counter[str]()
        for member in members:
            spend(1)
            own_name = shown_name(member.name)
            name = _unique(own_name, taken)
            suffix = (member.suffix or PurePosixPath(own_name).suffix).lower()
            try:
                problem = yield from self._read(member._replace(suffix=suffix), name, place)
            except Unreadable as cause:
                problem = str(cause)
            if problem and not (problem in NO_DOCUMENT and suffix in _ANY_PICTURE):
                self.miss(name, problem, place)

    def _read(self, member: Member, name: str, place: Place) -> Generator[Block, None, str]:
        """Returns its problem."""
        outer, sought = _nesting.get(), _sought.get()
        name = outer.prefix + name
        inner = _Nesting(f"{name}/", outer.depth + 1, outer.message or place.get("message"))
        if sought and not f"{sought[0]}/".startswith(inner.prefix):
            return ""
        if inner.depth > MOST_DEPTH:
            return f"it is inside more than the limit of {MOST_DEPTH} files"
        keeps_secrets = self._document.keeps_secrets
        container = PurePosixPath(outer.prefix or self._document.path.name)
        archive = container.stem if container.suffix.lower() == ".zip" else ""
        if not keeps_secrets and (why := secret_by_name(whole_name(member.name), archive)):
            return self._left_out(why)
        check_room(1, member.size)
        # The reader runs in a context of its own, since its container's reader is only paused.
        context = copy_context()
        context.run(_nesting.set, inner)
        allowance = context.run(start_member, member.size)
        with private_copy(member.chunks, member.suffix) as path:
            if not keeps_secrets and (why := secret_by_content(path)):
                return self._left_out(why)
            if sought == (name, inner.message):
                raise _Found(path.read_bytes())
            document = replace(self._document, path=path, shown_title="", title="", problem="", left_out="")
            blocks, has_started = _placed(document, name, place), False
            try:
                while (block := context.run(next, blocks, None)) is not None:
                    has_started = True
                    allowance.spend(1)
                    yield block
            except Exception as error:
                if isinstance(error, Cancelled | ImportError) or (isinstance(error, OSError) and error.errno):
                    raise  # The member is not at fault.
                document.problem = f"{'only its start was read: ' if has_started else ''}{cause_of(error)}"
            finally:
                context.run(blocks.close)
        allowance.settle()
        self._document.left_out = self._document.left_out or document.left_out
        return document.problem

    def _left_out(self, why: Why) -> str:
        self._document.left_out = Why.SecretAttachment
        return f"left out, since {why}"


def _placed(document: Document, name: str, outer: Place) -> Generator[Block, None, None]:
    """A member's blocks, under sections that have its name and its title."""
    # An attached message must not pass for another one of the mailbox.
    message = {"message": outer["message"]} if "message" in outer else {}
    start, stem = {**outer, "member": name}, PurePosixPath(name).stem
    untitled: Section | None = None
    title, shown, has_started = "", stem, False
    for block in read_blocks(document, document.path.stat().st_size):
        if document.title is not title:
            title = document.title
            shown = telling_title(title if document.keeps_secrets else without_keys(title)) or stem
            if untitled:
                untitled.title = shown
        if not has_started:
            yield (untitled := Section(start, shown))
            yield MemberName(0, f"==> {name} <==")
            has_started = True
        if isinstance(block, Section):
            placed = Section({**start, **block.place, **message}, block.title or shown, block.keeps_headings)
            untitled, block = None if block.title else placed, placed
        yield block


def _unique(name: str, taken: Counter[str]) -> str:
    """A second "a.pdf" is "a (2).pdf"."""
    path, unique = PurePosixPath(name), name
    while taken[unique]:
        taken[name] += 1
        unique = str(path.with_name(f"{path.stem} ({taken[name]}){path.suffix}"))
    taken[unique] = 1
    return unique

"""A corpus's documents by the paths that people and models write, and why a path names none."""

import os
import posixpath
import re
import shlex
import threading
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import NoReturn

from grepseek.base import GrepSeekError
from grepseek.corpus.browse.reading import in_member, outline, select
from grepseek.search import (
    CORPUS_NAME,
    DEFAULT_TIMEOUT,
    NoSuchFile,
    OpenCorpus,
    plain_path,
    scope_of,
    stage_for,
    unasked,
    why_missing,
)
from grepseek.text import Passage

_MOST_LISTED, _MOST_UNREAD = 200, 10
_AFTER_A_FILE = re.compile(r"[^/.](/|, )(?=.)")


@dataclass(frozen=True, slots=True)
class Files:
    corpus: OpenCorpus
    timeout: float = DEFAULT_TIMEOUT
    cancel: threading.Event | None = None

    def names(self, path: str = "") -> list[str]:
        """Of the files that a name, a folder or a glob means. Raises if it means none."""
        within = self.within(path)
        names = self.corpus.files(within, self.timeout, self.cancel)
        return names if names or not plain_path(within) else self._missing(path)

    def is_folder(self, name: str) -> bool:
        start = f"{plain_path(name)}/"
        return any(
            each.startswith(start) for each in self.corpus.files(f"/{name}", self.timeout, self.cancel)
        )

    def checked(self, paths: Sequence[str]) -> tuple[str, ...]:
        """The paths as the corpus takes them. Each must match some file."""
        for path in paths:
            self.names(path)
        return tuple(map(self.within, paths))

    def stage(self, paths: Sequence[str]) -> str:
        """A command's stage that keeps the passages of these paths."""
        names = {self.within(path): self.names(path) for path in paths}
        return stage_for(scope_of(list(names), names.__getitem__))

    def outline(self, path: str) -> str:
        member, passages = self.passages(path)
        return outline(passages, member)

    def read(self, path: str, page: str = "", lines: str = "") -> list[Passage]:
        member, passages = self.passages(path)
        return select(passages, page, lines, self.corpus.holds_texts, member)

    def listing(self, path: str = "") -> str:
        """A few files by their whole names. Of many, each folder gives only a count."""
        names = self.names(path)
        if len(names) > _MOST_LISTED // 2:
            depth = min(len(name.split("/")) for name in names) - 1
            shared = next(
                (at for at in range(depth) if len({name.split("/")[at] for name in names}) > 1), depth
            )
            groups = Counter(re.sub(rf"^((?:[^/]*/){{{shared + 1}}}).*", r"\1", name) for name in names)
            names = [f"{name} ({count:,})" if name.endswith("/") else name for name, count in groups.items()]
        lines = names[: 2 * _MOST_LISTED]
        if more := len(names) - len(lines):
            lines.append(f"… and {more:,} more. Narrow the list with a glob, such as *word*.")
        return "\n".join([*lines, *self.unread(plain_path(path))]) or "There are no documents."

    def one(self, path: str) -> str:
        """The name of the file that a path means. Raises if it means none, or several."""
        names = self.names(path)
        if len(names) != 1 and plain_path(path) not in names:
            raise GrepSeekError(
                f"{path!r} is {len(names):,} files, such as {', '.join(names[:5])}. Name one."
            )
        return names[0] if len(names) == 1 else plain_path(path)

    def passages(self, path: str) -> tuple[str, list[Passage]]:
        """The member that a path such as "papers.zip/lease.pdf" means, if any, and the passages there."""
        try:
            name, inside = self.one(path), ""
        except NoSuchFile:
            if (found := self._container_of(path)) is None:
                raise
            name, inside = found
        passages = self.corpus.passages(name, self.timeout, self.cancel)
        return in_member(passages, inside) if inside else ("", passages)

    def _container_of(self, path: str) -> tuple[str, str] | None:
        """The file that a path leads into, and the rest of the path. A comma may part them, as in a place."""
        for gap in _AFTER_A_FILE.finditer(path):
            with suppress(NoSuchFile):
                names = self.corpus.files(self.within(path[: gap.start(1)]), self.timeout, self.cancel)
                if len(names) == 1 and names[0].endswith(posixpath.basename(path[: gap.start(1)])):
                    return names[0], path[gap.end() :]
        return None

    def within(self, path: str) -> str:
        """A path on this machine becomes one from the top of the corpus."""
        if not (absolute := plain_path(path)).startswith("/"):
            return path
        for each in (Path(absolute), Path(os.path.realpath(absolute.replace("\0", "")))):
            for source, name in self.corpus.describe().sources:
                if each.is_relative_to(source):
                    return "/" + plain_path(str(name / each.relative_to(source)))
        return self._missing(absolute)

    def _missing(self, path: str) -> NoReturn:
        if unread := self.unread(plain_path(path)):
            raise NoSuchFile(" ".join(unread))
        if why := why_missing(plain_path(path), self.corpus.describe().left_out):
            raise NoSuchFile(why)
        if self._has_text(plain_path(path)):
            raise NoSuchFile(f"{plain_path(path)} is empty, or has no words")
        names = {each.rpartition("/")[2].lower(): each for each in self.corpus.files()}
        near = [names[each] for each in get_close_matches(path.rpartition("/")[2].lower(), names, 3, 0.7)]
        raise NoSuchFile(
            f"no file matches {path!r}" + (f"; the nearest are {', '.join(near)}" if near else "")
        )

    def _has_text(self, name: str) -> bool:
        """Commands see such a file even if it has no passages."""
        is_plain = name == posixpath.normpath(name).lstrip("/")
        if name == CORPUS_NAME or not (is_plain and self.corpus.holds_texts()):
            return False
        command = f"wc -c {shlex.quote(f'./{name}')}"
        return not self.corpus.run(command, timeout=self.timeout, cancel=self.cancel).exit_code

    def unread(self, path: str) -> list[str]:
        """A model would otherwise take a file that could not be read for one that does not exist."""
        corpus = self.corpus.describe()
        lines = [f"[{corpus.progress}]"] if corpus.progress else []
        for label, reasons in (("Not read", corpus.unread), ("Left out", unasked(corpus.left_out))):
            found = [
                f"[{label}: {name}: {why}]" for name, why in reasons if not path or f"/{path}/" in f"/{name}/"
            ]
            lines += found[:_MOST_UNREAD]
            if len(found) > _MOST_UNREAD:
                lines.append(f"[{label}: {len(found) - _MOST_UNREAD:,} more]")
        return lines

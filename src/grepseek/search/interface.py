"""The one interface of a corpus, wherever it is."""

import json
import threading
from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from grepseek.base import GrepSeekError, setting
from grepseek.search.command.parsing import quote
from grepseek.search.file.file_field import FIRST_PASSAGES, file_of_first, matching_files, stage_for_file
from grepseek.search.identity import Identity
from grepseek.search.query import (
    DEFAULT_MAX_BYTES,
    DEFAULT_TIMEOUT,
    MOST_RANKED,
    NO_FOCUS,
    BestPassages,
    Focus,
    Query,
    default_top,
)
from grepseek.search.result import CORPUS_NAME, Result
from grepseek.text import Passage, is_built_corpus

_MOST_READ = 64 << 20


class NoWords(GrepSeekError):
    """A search in plain words had only symbols."""


@dataclass(frozen=True, slots=True)
class Description:
    """What a corpus holds."""

    raw: bool = False
    """Commands see a folder's own files, and not one `corpus.jsonl`."""
    size: int | None = None
    """Of `corpus.jsonl`, in bytes. None for a raw folder, or where it is not known."""
    unread: tuple[tuple[str, str], ...] = ()
    """The documents that were not read in full, and why, where that is known."""
    left_out: tuple[tuple[str, str], ...] = ()
    """The files and folders that are not meant to be read, and why. A folder's name ends in a slash."""
    sources: tuple[tuple[str, str], ...] = ()
    """The path of each folder or file of documents, and what the corpus calls it, where that is known."""
    has_texts: bool = False
    """A command that does not name `corpus.jsonl` sees each document as a file of its text."""
    progress: str = ""
    """While documents are still being read, a sentence that says how many are searched so far."""


class OpenCorpus(ABC):
    """A file, a folder, a server's client or a set of shards. It is safe to use from many threads.

    Each kind writes `search` and `describe`. The other methods have what any file of passages allows,
    and a kind that knows more, such as the names of its documents, overrides them.

    A bad command is a `Result`. A corpus that cannot search at all raises `GrepSeekError`, so that a
    failure never looks like a search with no match.
    """

    finds_plain_words = True
    """Whether `find` ranks passages by its words. Otherwise it can only seek them as a phrase."""

    @abstractmethod
    def search(self, query: Query) -> Result:
        """What `run` and `find` both come to."""

    @abstractmethod
    def describe(self) -> Description:
        """What it holds now."""

    def run(
        self,
        command: str,
        *,
        timeout: float = DEFAULT_TIMEOUT,
        max_bytes: int = DEFAULT_MAX_BYTES,
        assist: bool = False,
        question: str | None = None,
        shown: Collection[str] = (),
        rerank: bool = False,
        cancel: threading.Event | None = None,
    ) -> Result:
        """Run one command. The output is that of the real programs, unless `assist` is true.

        Assisted search ranks the matches by `question`, and with `rerank` has a cross-encoder read the
        best of them. The passages whose ids are in `shown` come last. Exact search ignores all three.
        Setting `cancel` from another thread stops the command, which then raises `GrepSeekError`.
        """
        check_limits(timeout, max_bytes)
        focus = Focus.of(question, shown, rerank) if assist else NO_FOCUS
        return self.search(Query(command, timeout, max_bytes, assist, focus, cancel))

    def find(
        self,
        words: str,
        *,
        top: int | None = None,
        per_file: int | None = None,
        paths: Sequence[str] = (),
        numbered: bool = False,
        rerank: bool = False,
        timeout: float = DEFAULT_TIMEOUT,
        max_bytes: int = DEFAULT_MAX_BYTES,
        cancel: threading.Event | None = None,
    ) -> Result:
        """The passages that best fit some plain words are the result's `hits`. Any failure is raised.

        With `per_file` they are the best so many of each file, and the notice says if more files fit.
        `top` bounds their number. By default it is 5, or with `per_file` enough for 50 files.
        """
        from grepseek.search.assist.wording import Wording  # A command never needs it.

        check_limits(timeout, max_bytes)
        focus = Focus.of(words, (), rerank)
        if not Wording(focus.question).compiled.words():
            raise NoWords("there is no word to find. To search for symbols, use a command: rg -F")
        for name, count in (("top", top), (setting("per_file"), per_file)):
            if count is not None and not 0 < count <= MOST_RANKED:
                raise GrepSeekError(f"{name} must be from 1 to {MOST_RANKED:,}")
        asked = BestPassages(top or default_top(per_file), tuple(paths), numbered=numbered, per_file=per_file)
        result = self.search(Query(asked, timeout, max_bytes, True, focus, cancel))
        if result.timed_out:
            raise GrepSeekError(
                f"the search took over {timeout:g} s. `grepseek index` makes a large corpus fast"
            )
        return result.checked()

    def holds_files(self) -> bool:
        """Whether its passages were cut from documents."""
        if (described := self.describe()).raw or described.has_texts:
            return not described.raw
        return is_built_corpus(self.run(f"head -n 1 {CORPUS_NAME}", max_bytes=1 << 14).stdout)

    def holds_texts(self) -> bool:
        """As in `Description.has_texts`."""
        return self.describe().has_texts

    def files(
        self, path: str = "", timeout: float = DEFAULT_TIMEOUT, cancel: threading.Event | None = None
    ) -> list[str]:
        """The documents that have passages: all of them, or those that a name, a folder or a glob means."""
        return matching_files(path, self._all_files(timeout, cancel))[1]

    def passages(
        self, file: str, timeout: float = DEFAULT_TIMEOUT, cancel: threading.Event | None = None
    ) -> list[Passage]:
        """Those of one document, in order."""
        return self._read(f"{stage_for_file(file)} {CORPUS_NAME}", timeout, cancel).hits

    def passages_around(self, id: str, neighbours: int, timeout: float = DEFAULT_TIMEOUT) -> list[Passage]:
        """The passage with this id, and those on either side in its document. Empty if none has the id."""
        values = {json.dumps(id), json.dumps(id, ensure_ascii=False)}
        if id.isdecimal():
            values |= {f"{id},", f"{id}}}"}
        fields = (f'"id":{space}{value}' for value in sorted(values) for space in ("", " "))
        patterns = " ".join(f"-e {quote(field)}" for field in fields)
        near = self._read(f"rg -F -m 1 -C {neighbours} {patterns} {CORPUS_NAME}", timeout).hits
        wanted = next((each for each in near if each.id == id), None)
        return [each for each in near if wanted is not None and each.file == wanted.file]

    def identity(self) -> Identity | None:
        """What tells it from any other corpus, if that can be had. It may read the whole corpus."""
        return None

    def leave_out_questions(self, files: Sequence[Path]) -> bool:
        """Stop searching these files, while no command is running. Returns whether this corpus can."""
        return False

    def reopen(self) -> None:  # noqa: B027
        """Read, purge and warn as opening it afresh would, at the cost of only what has changed."""

    def has_work_left(self) -> bool:
        """In the background, which closing it would stop."""
        return False

    def recheck(self) -> bool:
        """Do, between commands, what `reopen` has no time for. Returns whether it is worth keeping open."""
        return True

    def close(self) -> None:  # noqa: B027
        """Let go of any file, watch or connection."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _all_files(self, timeout: float, cancel: threading.Event | None) -> Sequence[str]:
        return list(map(file_of_first, self._read(FIRST_PASSAGES, timeout, cancel).stdout.split(b"\n")[:-1]))

    def _read(
        self, command: str, timeout: float = DEFAULT_TIMEOUT, cancel: threading.Event | None = None
    ) -> Result:
        result = self.search(Query(command, timeout, _MOST_READ, cancel=cancel))
        if result.stderr and self.describe().raw:
            raise GrepSeekError("a raw folder has no passages, and commands such as ls list its files")
        if result.truncated:
            raise GrepSeekError("that is too much to read at once. Search it, or name a part of it")
        return result.checked()


def check_limits(timeout: float, max_bytes: int) -> None:
    if not timeout > 0 or max_bytes < 0:
        raise ValueError("timeout must be above 0, and max_bytes must not be negative")

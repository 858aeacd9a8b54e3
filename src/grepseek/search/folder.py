"""A folder's own files, searched by the real programs.

Commands run in a mirror: a private folder with a link to each file that may be searched. Hidden
files and the folder's own links are not in it, so no option, glob or path can reach them, with or
without Landlock, which does not grant them either.
"""

import errno
import glob
import logging
import os
import tempfile
import threading
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path

from grepseek.errors import GrepSeekError
from grepseek.search.command import Refusal, Stage
from grepseek.search.deadline import Deadline, OutOfTime
from grepseek.search.folder_walk import Listing, Locations, list_files, roots_of
from grepseek.search.janitor import janitor
from grepseek.search.options import Invocation, read_options
from grepseek.search.programs import run_programs
from grepseek.search.result import (
    CORPUS_NAME,
    DEFAULT_MAX_BYTES,
    DEFAULT_TIMEOUT,
    Description,
    OpenSearcher,
    Result,
    check_limits,
)
from grepseek.search.rules import check_inside, file_operands
from grepseek.search.sandbox import Workspace
from grepseek.search.sequence import Step, read_steps, run_in_turn

_MOST_ARGUMENT_BYTES = os.sysconf("SC_ARG_MAX") // 2
_FIND_NOT_ONE_NAME_A_LINE = {"-print0", "-printf", "-ls", "-depth"}
_NOT_PLAIN_TEXT = (".pdf", ".docx", ".xlsx", ".pptx", ".odt", ".epub")
_log = logging.getLogger(__name__)


class Folder(OpenSearcher):
    """A `Searcher` over the files themselves, as they are at each command. It has no assisted search."""

    def __init__(self, path: Locations) -> None:
        self._roots = roots_of(path)
        self.path = self._roots[0].path
        self._temporary = tempfile.TemporaryDirectory(dir=janitor().folder)
        self._mirror = Path(self._temporary.name)
        self._linked: set[str] = set()
        self._lock = threading.Lock()
        names = list_files(self._roots).files
        if packed := [name for name in names if name.lower().endswith(_NOT_PLAIN_TEXT)]:
            more = f" and {len(packed) - 1:,} more" * (len(packed) > 1)
            _log.warning(
                "--raw does not read PDF or office files: %r%s. Without it they are read", packed[0], more
            )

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
        check_limits(timeout, max_bytes)
        listing, deadline = self._update_mirror(), Deadline(timeout, cancel)
        files, workspace = list(listing.files), Workspace(self._mirror, listing.covering_paths())

        def run_one(step: Step, room: int) -> Result:
            ordered = [stage for call in step.calls for stage in _in_stable_order(call, files)]
            # The sort that follows find must not hide its failure.
            added = step.calls[-1].program == "find" and ordered[-1].program == "sort"
            result = run_programs(ordered, workspace, deadline, room, deciding=-2 if added else -1)
            return replace(
                result, route="programs", explanation=f"the real programs ran, {result.explanation}"
            )

        try:
            return run_in_turn(read_steps(command, self._expand, _check_path), run_one, max_bytes)
        except Refusal as reason:
            return Result.refused(str(reason).replace(f" {CORPUS_NAME}", " FILE"))
        except OutOfTime:
            return Result.out_of_time(timeout)
        except OSError as error:
            if error.errno != errno.E2BIG:
                raise
            return Result.refused("the glob matches too many files. Use rg -g 'GLOB' instead.")

    def describe(self) -> Description:
        return Description(raw=True)

    def close(self) -> None:
        self._temporary.cleanup()

    def __repr__(self) -> str:
        return f"Folder({str(self.path)!r})"

    def _update_mirror(self) -> Listing:
        with self._lock:
            if not self._mirror.exists():
                raise GrepSeekError(f"the search of {self.path} has been closed")
            listing = list_files(self._roots)
            files = listing.files
            for name in self._linked.difference(files):
                (self._mirror / name).unlink(missing_ok=True)
                self._linked.remove(name)
                with suppress(OSError):  # at the first folder that still holds something
                    for parent in Path(name).parents[:-1]:
                        (self._mirror / parent).rmdir()
            new = [name for name in files if name not in self._linked]
            for folder in {name.rpartition("/")[0] for name in new}:
                (self._mirror / folder).mkdir(parents=True, exist_ok=True)
            for name in new:
                (self._mirror / name).symlink_to(files[name])
                self._linked.add(name)
            return listing

    def _expand(self, pattern: str) -> list[str]:
        try:
            check_inside(pattern)
        except Refusal:
            return []
        return sorted(glob.glob(pattern, root_dir=self._mirror), key=os.fsencode)  # noqa: PTH207


def _check_path(path: str) -> None:
    try:
        check_inside(path)
    except Refusal:
        raise Refusal(f"{path} is outside the folder. Use a path below it, without '..'.") from None


def _in_stable_order(call: Invocation, files: list[str]) -> list[Invocation]:
    """Left alone, these programs list a folder in whatever order the file system or their threads give."""
    if call.broken:
        return [call]
    if call.program == "rg":
        return [replace(call, option_words=["--sort=path", *call.option_words])]
    if call.program == "find" and _FIND_NOT_ONE_NAME_A_LINE.isdisjoint(call.operands):
        return [call, read_options(Stage(("sort",)))]
    recursive = call.has("recursive", "dereference-recursive") or "recurse" in call.values("directories")
    return [_naming_every_file(call, files) if call.program == "grep" and recursive else call]


def _naming_every_file(call: Invocation, files: list[str]) -> Invocation:
    """`grep -r` with each folder replaced by the files below it, if they fit on a command line."""
    given = file_operands(call)
    pattern = call.operands[: len(call.operands) - len(given)]
    excluded = [name.rstrip("/") for name in call.values("exclude-dir")]
    named: list[str] = []
    for operand in given or [""]:
        folder = "".join(f"{part}/" for part in Path(operand).parts)
        shown = operand and operand.rstrip("/") + "/"
        below = [name.removeprefix(folder) for name in files if name.startswith(folder)]
        kept = [
            shown + name
            for name in below
            if not any(
                fnmatchcase(part, skip) for skip in excluded for part in (folder + name).split("/")[:-1]
            )
        ]
        named += kept if below else [operand]
    too_long = sum(len(os.fsencode(name)) + 9 for name in named) > _MOST_ARGUMENT_BYTES
    if too_long or not (pattern or call.has("regexp", "file")) or named in (given, [], [""]):
        return call
    return replace(call, option_words=["-H", *call.option_words], operands=[*pattern, *named])

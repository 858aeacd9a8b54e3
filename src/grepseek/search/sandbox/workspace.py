"""What a real program is given: its arguments, its folder, and the limits it runs under."""

import math
import os
import shutil
import subprocess
import sysconfig
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from grepseek import _native
from grepseek.base import janitor
from grepseek.search.command.options import TAKE_ONLY_WORDS, Invocation, is_recursive_grep
from grepseek.search.command.parsing import Refusal
from grepseek.search.result import CORPUS_NAME

MOST_PROGRAMS = 16
MEMORY_LIMIT_MB = 352
"""For each program: enough for any of them to hold a line of 100 MB."""
SORT_MEMORY_MB = 320
"""Divided among the sorts of a pipeline."""

_LIBRARIES = ("/lib", "/lib64", "/usr/lib", "/usr/lib64", "/usr/local/lib", "/nix/store")
_OWNER_NAMES_AND_TIME_ZONE = ("/etc/passwd", "/etc/group", "/etc/nsswitch.conf", "/etc/localtime")


class MissingProgram(Exception):
    pass


@dataclass(frozen=True, slots=True)
class Workspace:
    """The folder that commands run in."""

    folder: Path
    linked: Sequence[str | Path]
    """What its links lead to. Programs are told to see through them."""


@dataclass(frozen=True, slots=True)
class Launch:
    program: Path
    argv: list[str]
    folder: Path
    readable: list[str | Path]
    executable: list[str | Path]
    memory_bytes: int
    cpu_seconds: int
    group: int


@contextmanager
def folder_holding(corpus: Path) -> Iterator[Workspace]:
    """A folder with nothing in it but the corpus, under the name that commands use."""
    with tempfile.TemporaryDirectory(dir=janitor().folder) as folder:
        Path(folder, CORPUS_NAME).symlink_to(corpus)
        yield Workspace(Path(folder), [corpus])


def search_path() -> str:
    """This environment's own programs, where `make setup` puts rg, and then PATH."""
    folders = [sysconfig.get_path("scripts"), *os.get_exec_path()]
    return os.pathsep.join(folder for folder in folders if folder.startswith("/"))


def prepare(calls: list[Invocation], workspace: Workspace, timeout: float) -> list[Launch]:
    if len(calls) > MOST_PROGRAMS:
        raise Refusal(f"the pipeline needs more than {MOST_PROGRAMS} programs. Use fewer stages.")
    sorts = sum(call.program == "sort" for call in calls)
    launches, group = [], janitor().group
    for call in calls:
        program = _locate(call.program, search_path())
        readable: list[str | Path] = [workspace.folder, "/dev/null", "/etc/ld.so.cache", *_LIBRARIES]
        readable.append(program.parent.parent / "lib")  # where conda and Homebrew keep a program's libraries
        readable += workspace.linked
        readable += _OWNER_NAMES_AND_TIME_ZONE if call.program in ("ls", "find") else ()
        argv = _argv(call, sorts)
        # Only rg can use several cores.
        cpu_seconds = math.ceil(min(timeout, 1e6) + 1) * (_native.threads() if call.program == "rg" else 1)
        executable = [program, *_loaders()]
        limits = MEMORY_LIMIT_MB << 20, cpu_seconds
        launches.append(Launch(program, argv, workspace.folder, readable, executable, *limits, group))
    return launches


def _locate(program: str, path: str) -> Path:
    # Homebrew and MacPorts install GNU sed under this name.
    found = (program == "sed" and shutil.which("gsed", path=path)) or shutil.which(program, path=path)
    if found is None:
        raise MissingProgram(program)
    if program == "sed" and not _has_sandbox(found):
        raise Refusal(
            "this machine's sed is not GNU's, and could not be kept from writing files, so sed can only "
            "print a range of lines, as in sed -n 5,9p. Use awk, cut or tr, or install GNU sed "
            "(on a Mac: brew install gnu-sed)."
        )
    return Path(found).resolve()


@cache
def _has_sandbox(sed: str) -> bool:
    probe = [sed, "--sandbox", "-n", "p"]
    return subprocess.run(probe, stdin=subprocess.DEVNULL, capture_output=True, check=False).returncode == 0


@cache
def _loaders() -> list[str | Path]:
    """A dynamically linked program starts only if its loader may be executed too."""
    patterns = ("lib*/ld-*.so*", "nix/store/*-glibc-*/lib/ld-*.so*")
    return [loader for pattern in patterns for loader in Path("/").glob(pattern)]


def _argv(call: Invocation, sorts: int) -> list[str]:
    """The arguments as we read them, so that the program cannot read them otherwise."""
    before, after = [], []
    match call.program:
        case "rg":
            before = ["--no-config", "--no-ignore-parent", "--no-ignore-global"]
            after = ["--follow"]
        case "grep" if is_recursive_grep(call):
            after = ["-R"]
        case "ls" | "find":
            before = ["-L"]
        case "sed":
            before = ["--sandbox"]
        case "sort":
            before = [f"--buffer-size={SORT_MEMORY_MB // sorts}M", "--parallel=1"]
    if call.program in TAKE_ONLY_WORDS:
        return [call.program, *call.operands]
    if call.broken:
        return [call.program, *before, *call.option_words]
    if call.program in ("head", "tail") and any(name[1:].isdigit() for name, _ in call.options):
        return [call.program, *call.operands, *call.option_words]  # a late -5 must stay the error that it is
    # Without the "--", `tail +5` and find's expressions keep their meaning.
    dashed = call.program != "find" and any(word.startswith("-") for word in call.operands)
    return [call.program, *before, *call.option_words, *after, *(["--"] if dashed else []), *call.operands]

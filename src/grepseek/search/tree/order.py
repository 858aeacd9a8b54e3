"""Has the real programs go through a folder in path order, as the kernel does."""

import os
import re
from dataclasses import replace
from fnmatch import fnmatchcase

from grepseek import _native
from grepseek.search.command.options import Invocation, is_recursive_grep, read_options
from grepseek.search.command.parsing import Stage
from grepseek.search.command.rules import file_operands
from grepseek.search.tree.names import folder_of

_MOST_ARGUMENT_BYTES = os.sysconf("SC_ARG_MAX") // 2
_READ_OTHERWISE_BY_PYTHON = re.compile(r"\\|\[[:.=]")
_FIND_NOT_ONE_NAME_A_LINE = {"-print0", "-printf", "-ls", "-depth"}


def in_stable_order(
    call: Invocation, files: _native.Files, matching: list[str] | None = None
) -> list[Invocation]:
    """Left alone, these programs list a folder in whatever order the file system or their threads give.

    `matching` are the only files of which a `grep -r` would say anything, if they are known.
    """
    if call.broken:
        return [call]
    if call.program == "rg":
        # What it finds has been chosen by ripgrep's rules already.
        return [replace(call, option_words=["--sort=path", "--hidden", "--no-ignore", *call.option_words])]
    if call.program == "find" and _FIND_NOT_ONE_NAME_A_LINE.isdisjoint(call.operands):
        return [call, read_options(Stage(("sort",)))]
    if not is_recursive_grep(call):
        return [call]
    named = naming(call, matching) if matching else naming_every_file(call, files)
    return [named if fits_a_command_line(named) else call]


def fits_a_command_line(call: Invocation) -> bool:
    return sum(len(os.fsencode(operand)) + 9 for operand in call.operands) <= _MOST_ARGUMENT_BYTES


def naming_every_file(call: Invocation, files: _native.Files) -> Invocation:
    """`grep -r` with each folder replaced by the files below it."""
    given = file_operands(call)
    skipped = [name.rstrip("/") for name in call.values("exclude-dir")]
    globs = [
        (name, glob) for name, glob in call.options if name in ("include", "exclude") and glob is not None
    ]
    patterns = [*skipped, *(glob for _, glob in globs)]
    if call.has("exclude-from") or any(map(_READ_OTHERWISE_BY_PYTHON.search, patterns)):
        return call
    named: list[str] = []
    for operand in given or [""]:
        folder = folder_of(call).name_of(operand)
        if not files.is_folder(folder) or operand == "/dev/null" or (given and not operand):
            if not files.below(folder) or _is_included(_ends_of(operand), globs):
                named.append(operand)
        elif not (operand and _fits_any(_ends_of(re.sub("/+$", "/", operand)), skipped)):
            shown = operand and operand.rstrip("/") + "/"
            for name in (name[len(folder) + bool(folder) :] for name in files.below(folder)):
                *above, own = name.split("/")
                if _is_included([own], globs) and not _fits_any(above, skipped):
                    named.append(shown + name)
    return naming(call, named)


def naming(call: Invocation, named: list[str]) -> Invocation:
    """`grep -r` with these files in place of its paths."""
    given = file_operands(call)
    pattern = call.operands[: len(call.operands) - len(given)]
    is_misread = named.count("-") > given.count("-")  # as the standard input
    if not (pattern or call.has("regexp", "file")) or named in (given, []) or is_misread:
        return call
    # grep would match its globs against more than a named file's own name.
    options = ["-H", *call.option_words, *(["--include=*"] if call.has("include", "exclude") else [])]
    return replace(call, option_words=options, operands=[*pattern, *named])


def _is_included(names: list[str], globs: list[tuple[str, str]]) -> bool:
    """The last glob that fits decides. If none does, a file is searched unless the first is an --include."""
    verdicts = (option == "include" for option, glob in reversed(globs) if _fits_any(names, [glob]))
    return next(verdicts, not globs or globs[0][0] != "include")


def _fits_any(names: list[str], globs: list[str]) -> bool:
    return any(fnmatchcase(name, glob.replace("[^", "[!")) for glob in globs for name in names)


def _ends_of(path: str) -> list[str]:
    parts = path.split("/")
    return ["/".join(parts[start:]) for start in range(len(parts))]

"""What each program may be asked to do. These rules hold on every system, with or without Landlock."""

import re
from collections.abc import Callable

from grepseek.search.command.awk_rules import check_awk_program
from grepseek.search.command.options import TAKE_ONLY_WORDS, Invocation
from grepseek.search.command.parsing import Refusal
from grepseek.search.result import CORPUS_NAME

_WRITES = "writes files. Leave it out: the output is shown to you."
_RUNS = "runs other programs. Leave it out."
_LISTS = f"reads a list of file names. Name {CORPUS_NAME} directly."
_REVEALS = "shows details of the machine. Leave it out."
_FORBIDDEN = {
    "rg": {
        "pre": _RUNS,
        "search-zip": _RUNS,
        "hostname-bin": _RUNS,
        "hyperlink-format": _REVEALS,
        "debug": _REVEALS,
        "trace": _REVEALS,
    },
    "sed": {"in-place": _WRITES, "file": "reads a script from a file. Give the script as an argument."},
    "tail": {"follow": "never ends. Use tail -n N."},
    "ls": {"hyperlink": _REVEALS},
    "wc": {"files0-from": _LISTS},
    "sort": {
        "output": _WRITES,
        "temporary-directory": _WRITES,
        "compress-program": _RUNS,
        "files0-from": _LISTS,
    },
}
_NAMES_A_FILE = {"file", "ignore-file", "exclude-from", "random-source"}
# The others may be given an option that we do not know, and will reject it in their own words.
_CAN_WRITE_OR_RUN = {"sed", "awk", "sort", "xargs"}

_FIND_ALONE = re.compile(
    r"-(not|a|and|o|or|print0?|ls|prune|quit|empty|true|false|readable|writable|executable|depth|xdev|mount|L)"
)
_FIND_WITH_VALUE = re.compile(
    r"-(i?(name|path|wholename|regex)|regextype|type|size|(max|min)depth|[acm](time|min)|perm|links|printf)"
    r"|-(user|group|uid|gid|newer[acm]t)"
)
_FIND_WITH_FILE = frozenset(["-newer", "-anewer", "-cnewer", "-samefile"])


def check_inside(path: str) -> None:
    if (path.startswith("/") and path != "/dev/null") or ".." in path.split("/"):
        raise Refusal(f"{path} is outside the corpus. The only file is {CORPUS_NAME}.")


def check(call: Invocation, check_path: Callable[[str], object] = check_inside) -> None:
    """Raise `Refusal` if the stage could write, run a program or read what `check_path` refuses."""
    forbidden = _FORBIDDEN.get(call.program, {})
    for name, _ in call.options:
        if reason := forbidden.get(name):
            hint = " For a pattern that starts with a dash, write -e PATTERN." if call.program == "rg" else ""
            raise Refusal(f"{call.program} --{name} {reason}{hint}")
        if name.startswith("-") and call.program in _CAN_WRITE_OR_RUN:
            raise Refusal(f"{call.program} {name} is not available. Leave it out.")
    if call.program == "awk" and call.operands:
        check_awk_program(call.operands[0])
    if call.program == "tail" and any(re.fullmatch(r"\+\d*[bcl]?f", word) for word in call.operands):
        raise Refusal(f"tail {_FORBIDDEN['tail']['follow']}")
    if call.program == "uniq" and len(call.operands) > 1:
        raise Refusal(f"uniq with a second file {_WRITES}")
    for path in paths_read(call):
        check_path(path)


def paths_read(call: Invocation) -> list[str]:
    """Every word that the stage may take for a path. The value of an option that we do not know is one."""
    values = [value for name, value in call.options if may_name_a_file(name)]
    return [path for path in (*values, *file_operands(call), call.stdin) if path is not None]


def may_name_a_file(option: str) -> bool:
    return option in _NAMES_A_FILE or option.startswith("-")


def file_operands(call: Invocation) -> list[str]:
    """The operands that name files, as opposed to a pattern or a script."""
    match call.program:
        case "tr" | "xargs":
            return []
        case "find":
            return _find_paths(call.operands)
        case "rg" | "grep" | "sed" | "awk" if not call.has(
            "regexp", "expression", "file", "files", "type-list"
        ):
            return call.operands[1:]
    return [] if call.program in TAKE_ONLY_WORDS else call.operands


def _find_paths(words: list[str]) -> list[str]:
    paths, rest = [], iter(words)
    for word in rest:
        if _FIND_WITH_VALUE.fullmatch(word):
            next(rest, None)
        elif word in _FIND_WITH_FILE:
            paths.append(next(rest, ""))
        elif not word.startswith("-"):
            paths.append(word)
        elif not _FIND_ALONE.fullmatch(word):
            raise Refusal(
                f"find {word} is not available. Use tests such as -name, -type and -size, "
                f"and run rg on {CORPUS_NAME} to search it."
            )
    return paths

"""Lets the real programs take a path that is absolute or goes up, and still reach only the mirror.

Such a path would lead to the user's own folder, with all that is left out of it. So its head is replaced
by a link into the mirror, and is put back in what the program prints.
"""

import os
import re
import tempfile
from collections.abc import Callable
from dataclasses import replace
from glob import escape
from pathlib import Path

from grepseek.base import janitor
from grepseek.search.command.options import Invocation, read_options
from grepseek.search.command.parsing import Refusal, Stage
from grepseek.search.command.rules import check_inside, file_operands, may_name_a_file, paths_read
from grepseek.search.result import Result
from grepseek.search.tree.names import folder_of, needs_aliases

_FIND_TESTS_OF_THE_PATH = re.compile("-i?(path|wholename|regex)")
_MOST_ADDED = 64 << 20


def run_with_aliases(
    calls: list[Invocation], top: Path, max_bytes: int, run: Callable[[list[Invocation], int], Result]
) -> Result:
    """`top` is that of the mirror. `run` gets the stages, and the bytes that they may print."""
    places = (folder_of(call).place_of(path) for call in calls for path in paths_read(call))
    heads = sorted({(head, name) for head, name, _ in places if head})
    with tempfile.TemporaryDirectory(dir=janitor().folder) as folder:
        aliases = {}
        for number, (head, name) in enumerate(heads):
            # An alias ends as its head does, so that the globs of find and grep fit the same paths.
            ending = "/up" if ".." in head.split("/") else head
            aliases[head] = link = f"{folder}/{number:06}{ending}"
            Path(link).parent.mkdir(parents=True)
            Path(link).symlink_to(top / name)
        written = {os.fsencode(alias): os.fsencode(head) for head, alias in aliases.items()}
        any_alias = re.compile(b"|".join(map(re.escape, written)))

        def restored(output: bytes) -> bytes:
            return any_alias.sub(lambda alias: written[alias[0]], output)

        # Aliases make the output longer than it will be.
        longest = max(map(len, written))
        try:
            renamed = [_renamed(call, aliases) for call in calls]
            result = run(renamed, max_bytes + longest + min(_MOST_ADDED, max_bytes * longest))
        except Refusal as reason:
            raise Refusal(os.fsdecode(restored(os.fsencode(str(reason))))) from None
    stdout = restored(result.stdout)
    if result.truncated:
        stdout = stdout[:-longest]  # The cut may have fallen in an alias.
    is_cut = result.truncated or len(stdout) > max_bytes
    exit_code = 0 if is_cut else result.exit_code
    return replace(
        result,
        stdout=stdout[:max_bytes],
        stderr=restored(result.stderr),
        exit_code=exit_code,
        truncated=is_cut,
    )


def _renamed(call: Invocation, aliases: dict[str, str]) -> Invocation:
    used = set[str]()

    def alias(path: str) -> str:
        head, _, tail = folder_of(call).place_of(path)
        if head:
            used.add(path := aliases[head] + tail)
        return path

    paths = file_operands(call)
    _refuse_what_would_see_an_alias(call)
    if call.program == "find":
        are_all_aliased = all(folder_of(call).place_of(path).head for path in paths)
        operands = [
            _with_alias_as_prefix(word, aliases, are_all_aliased)
            if _FIND_TESTS_OF_THE_PATH.fullmatch(before)
            else (alias(word) if word in paths else word)
            for before, word in zip(["", *call.operands], call.operands, strict=False)
        ]
    else:
        operands = [*call.operands[: len(call.operands) - len(paths)], *map(alias, paths)]
    words = _option_words(call, alias)
    options = read_options(Stage((call.program, *words))).options
    if call.program == "rg" and not call.broken:
        words += _globs_for_aliases(call, aliases)
    stdin = call.stdin and alias(call.stdin)
    renamed = replace(call, options=options, option_words=words, operands=operands, stdin=stdin)
    for path in set(paths_read(renamed)) - used:
        check_inside(path)
    return renamed


def _refuse_what_would_see_an_alias(call: Invocation) -> None:
    sees_it = (
        (call.program == "awk" and "FILENAME" in "".join(call.operands[:1]))
        or (
            call.program == "find"
            and "-printf" in call.operands
            and any("%h" in one for one in call.operands)
        )
        or call.has("path-separator")
    )
    if sees_it and needs_aliases(call):
        raise Refusal(f"this use of {call.program} needs paths that go down from the working folder.")


def _with_alias_as_prefix(pattern: str, aliases: dict[str, str], are_all_aliased: bool) -> str:
    # A wildcard must not match in the folder of the links, which is no part of the path as it was written.
    if are_all_aliased and pattern.startswith(("*", ".*")):
        return re.split(r"/\d{6}(?=/|$)", min(aliases.values()))[0] + pattern
    head = max((head for head in aliases if pattern.startswith(head)), key=len, default="")
    return aliases[head] + pattern[len(head) :] if head else pattern


def _option_words(call: Invocation, alias: Callable[[str], str]) -> list[str]:
    words, waiting = [], ""
    for word in call.option_words:
        if waiting:
            name, value, waiting = waiting, word, ""
        else:
            alone = read_options(Stage((call.program, word)))
            name, attached = alone.options[-1]
            value, waiting = attached or "", name if alone.broken and attached is None else ""
        words.append(word.removesuffix(value) + alias(value) if value and may_name_a_file(name) else word)
    return words


def _globs_for_aliases(call: Invocation, aliases: dict[str, str]) -> list[str]:
    """ripgrep tries a glob such as `src/*.py` on what follows the working folder in an absolute path.

    The last glob that fits decides, so all are given again, each beside its forms for the aliases.
    """
    here, words = folder_of(call).real_path(), []
    starts = [
        f"**{escape(alias + here[len(head) :])}/"
        for head, alias in aliases.items()
        if f"{here}/".startswith(f"{head}/")
    ]
    for name, glob in call.options:
        if name in ("glob", "iglob") and glob:
            words.append(f"--{name}={glob}")
            sign, path = "!" if glob[0] == "!" else "", glob.removeprefix("!")
            if "/" in path.rstrip("/"):
                words += [f"--{name}={sign}{start}{path.lstrip('/')}" for start in starts]
    return words

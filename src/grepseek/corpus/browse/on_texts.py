"""Runs a typed command on the documents' texts, in which a file may be named loosely."""

import re
import shlex
from collections.abc import Sequence
from dataclasses import replace

from grepseek.corpus.browse.files import Files
from grepseek.search import (
    CORPUS_NAME,
    LONGEST_COMMAND,
    Invocation,
    NoSuchFile,
    Query,
    Refusal,
    Result,
    file_operands,
    plain_path,
    read_unexpanded,
    says_missing,
)

_MISSING = b"No such file or directory"
_MOST_NAMED = 5


def run_on_texts(files: Files, command: str, query: Query, paths: Sequence[str]) -> Result:
    """`paths` confine it. Raises `GrepSeekError` if one of those names nothing."""
    query = query._replace(asked=command, within=files.checked(paths))
    result = files.corpus.search(query)
    if result.route == "refused":
        return result
    pipelines = read_unexpanded(command)
    calls = [call for pipeline in pipelines for call in pipeline]
    if (_MISSING in result.stderr or "**" in command) and all(call.program != "cd" for call in calls):
        result = _with_loose_names(files, query, calls, result, is_alone=len(pipelines) == 1)
    if listings := [call for call in calls if call.program in ("ls", "find") or call.has("files")]:
        folders = [plain_path(path) for call in listings for path in file_operands(call) or [""]]
        absent = [f"{line[1:-1]}." for folder in folders for line in files.unread(folder)]
        result = replace(result, notice=" ".join(dict.fromkeys([result.notice, *absent])).strip())
    return result


def paths_searched(command: str) -> list[str]:
    """All that a command on the texts can read. Empty if that may be anything."""
    try:
        pipelines = read_unexpanded(command)
    except Refusal:
        return []
    paths = [path for calls in pipelines for call in calls for path in file_operands(call)]
    is_known = all(calls[0].program != "cd" and file_operands(calls[0]) for calls in pipelines)
    is_plain = not any(path.startswith("/") or ".." in path or CORPUS_NAME in path for path in paths)
    return paths if is_known and is_plain else []


def _with_loose_names(
    files: Files, query: Query, calls: Sequence[Invocation], exact: Result, *, is_alone: bool
) -> Result:
    """A name that no file has is tried as `Files.names` takes it, and so is a glob that has `**`."""
    command, notices = str(query.asked), []
    for call in calls:
        for path in file_operands(call):
            is_missing = any(says_missing(line, path) for line in exact.stderr.split(b"\n"))
            if not (is_missing or "**" in path) or (found := _place_in(command, path)) is None:
                continue
            try:
                names = files.names(path)
            except NoSuchFile as error:
                notices.append(f"{str(error)[:1].upper()}{str(error)[1:]}.")
                continue
            if query.within:
                allowed = {name for within in query.within for name in files.names(within)}
                if not (names := [name for name in names if name in allowed]):
                    notices.append(f"{path} is outside the paths that were given.")
                    continue
            # So many names would not fit in a command.
            if (
                len(names) > _MOST_NAMED
                and call.program in ("rg", "grep")
                and file_operands(call) == [path]
                and is_alone
                and not query.within
            ):
                words = "-r" if call.program == "grep" else ""
                query = query._replace(within=files.checked([path]))
            else:
                words = shlex.join(f"./{name}" if name.startswith("-") else name for name in names)
            if len(longer := command[: found[0]] + words + command[found[1] :]) > LONGEST_COMMAND:
                notices.append(f"{path} may mean {len(names):,} files, such as {names[0]}. Name fewer.")
                continue
            command = longer
            notices.append(
                f"{path} was taken for {names[0] if len(names) == 1 else f'{len(names):,} files'}."
            )
    result = exact if command == query.asked else files.corpus.search(query._replace(asked=command))
    return replace(result, notice=" ".join([*notices, result.notice]).strip())


def _place_in(command: str, path: str) -> tuple[int, int] | None:
    """Where the path is written as a word. None if it is written twice, since one may be a pattern."""
    words = re.finditer(rf"""(?<=\s)(["']?){re.escape(path)}\1(?=[\s|;&]|$)""", command)
    places = [word.span() for word in words]
    return places[0] if len(places) == 1 else None

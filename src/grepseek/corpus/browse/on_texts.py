"""Runs a typed command on the documents' texts, in which a file may be named loosely."""

import shlex
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from grepseek.corpus.browse.files import Files
from grepseek.search import (
    FOLDER_PROGRAMS,
    Invocation,
    NoSuchFile,
    Query,
    Result,
    file_operands,
    parse_list,
    plain_path,
    read_options,
)

_MISSING = b"No such file or directory"
_MOST_NAMED = 5


def run_on_texts(files: Files, command: str, query: Query, paths: Sequence[str]) -> Result:
    """`paths` confine it. Raises `GrepSeekError` if one of those names nothing."""
    query = query._replace(asked=command, within=files.checked(paths))
    result = files.corpus.search(query)
    if result.route == "refused":
        return result
    pipelines = parse_list(command, lambda _: [], FOLDER_PROGRAMS)
    calls = [read_options(stage) for pipeline in pipelines for stage in pipeline.stages]
    if (_MISSING in result.stderr or "**" in command) and all(call.program != "cd" for call in calls):
        result = _with_loose_names(files, query, calls, result)
    if listings := [call for call in calls if call.program in ("ls", "find") or call.has("files")]:
        folders = [plain_path(path) for call in listings for path in file_operands(call) or [""]]
        absent = [line for folder in folders for line in files.unread(folder)]
        result = replace(result, notice=" ".join(dict.fromkeys([result.notice, *absent])).strip())
    return result


def _with_loose_names(files: Files, query: Query, calls: Sequence[Invocation], exact: Result) -> Result:
    """A name that no file has is tried as `Files.names` takes it, and so is a glob that has `**`."""
    command, notices = str(query.asked), []
    for call in calls:
        for path in file_operands(call):
            is_missing = any(
                _MISSING in line and path.encode(errors="replace") in line
                for line in exact.stderr.split(b"\n")
            )
            if not (is_missing or "**" in path) or (found := _place_in(command, path)) is None:
                continue
            try:
                names = files.names(path)
            except NoSuchFile as error:
                notices.append(f"{str(error)[:1].upper()}{str(error)[1:]}.")
                continue
            # So many names would not fit in a command.
            if (
                len(names) > _MOST_NAMED
                and call.program in ("rg", "grep")
                and file_operands(call) == [path]
                and not query.within
            ):
                words = "-r" if call.program == "grep" else ""
                query = query._replace(within=files.checked([path]))
            else:
                words = shlex.join(f"./{name}" if name.startswith("-") else name for name in names)
            command = command[: found[0]] + words + command[found[1] :]
            notices.append(
                f"{path} was taken for {names[0] if len(names) == 1 else f'{len(names):,} files'}."
            )
    result = exact if command == query.asked else files.corpus.search(query._replace(asked=command))
    return replace(result, notice=" ".join([*notices, result.notice]).strip())


def _place_in(command: str, path: str) -> tuple[int, int] | None:
    """Where the path is last written as a word."""
    for written in (f'"{path}"', f"'{path}'", path):
        with suppress(ValueError):
            start = command.rindex(f" {written}") + 1
            if command[start + len(written) :][:1] in " |;&\n":
                return start, start + len(written)
    return None

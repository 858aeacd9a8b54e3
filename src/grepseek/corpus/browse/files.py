"""The files of a corpus, and the passages of one file. The kernel runs these commands without `rg`."""

import json
import os
import re
from collections import Counter
from collections.abc import Sequence
from difflib import get_close_matches
from glob import has_magic
from pathlib import Path
from typing import NoReturn

from grepseek.base import GrepSeekError
from grepseek.search import (
    CORPUS_NAME,
    EXIT_REFUSED,
    FILE_FIELD,
    Result,
    Searcher,
    describe,
    quote,
    unasked,
    why_missing,
)
from grepseek.text import Passage, is_built_corpus

_MOST_BYTES = 64 << 20
_MOST_LISTED, _MOST_UNREAD = 200, 10
_ANY = r'(?:[^"\\]|\\.)'
_GLOB_PART = re.compile(r"\*\*/?|\*|\?|\[!?[\w-]+\]|\{[^{}]*,[^{}]*\}|.", re.DOTALL)
_FIRST = quote('#1", ')
_ID_OF_A_FIRST_PASSAGE = r'^\{"id": ".*#1", "contents"'


def holds_files(searcher: Searcher) -> bool:
    """Whether its passages were cut from documents."""
    if describe(searcher).raw:
        return False
    return is_built_corpus(searcher.run(f"head -n 1 {CORPUS_NAME}", max_bytes=1 << 14).stdout)


def output_of(result: Result) -> bytes:
    """Raises if the command failed."""
    if result.timed_out:
        raise GrepSeekError(result.stdout.decode().strip("[]") + ". Search for something rarer, with rg -F.")
    # A stage that fails before `head` leaves the exit code 0.
    has_complaint = any(not line.endswith(b": binary file matches") for line in result.stderr.splitlines())
    if result.exit_code == EXIT_REFUSED or (has_complaint and not result.stdout):
        raise GrepSeekError(result.stderr.decode(errors="replace").strip())
    return result.stdout


def regex_stage(pattern: str) -> str:
    # Single quotes, so that the backslashes of a long pattern are not doubled.
    return "rg '" + pattern.replace("'", r"\x27") + "'"


def literal(name: str) -> str:
    """A regex for a name as the corpus's JSON has it."""
    return re.sub(r"[\\.+*?()|\[\]{}^$]", r"\\\g<0>", json.dumps(name, ensure_ascii=False)[1:-1])


class Files:
    def __init__(self, searcher: Searcher, timeout: float) -> None:
        self._searcher, self._timeout = searcher, timeout

    def scope(self, paths: Sequence[str]) -> str:
        """A stage that keeps the passages of these files, folders and globs. Each must match some file."""
        patterns = [self._pattern(path) for path in paths]
        return regex_stage(f"{FILE_FIELD}(?:{'|'.join(patterns)})")

    def names(self, path: str = "") -> list[str]:
        first = f"{self.scope([path])} {CORPUS_NAME}" if _normal(path) else f"cat {CORPUS_NAME}"
        command = f"{first} | rg -F {_FIRST} | rg -o '{_ID_OF_A_FIRST_PASSAGE}'"
        return [json.loads(line + b": 0}")["id"].removesuffix("#1") for line in self._lines(command)]

    def matching(self, command: str) -> list[str]:
        """The files of the passages that a command prints."""
        fields = dict.fromkeys(self._lines(f"""{command} | rg -o '{FILE_FIELD}{_ANY}*"'"""))
        return [json.loads(b"{%s}" % field)["file"] for field in fields]

    def one_name(self, path: str) -> str:
        names = self.names(path)
        if _normal(path) in names or len(names) == 1:
            return names[0] if len(names) == 1 else _normal(path)
        raise GrepSeekError(f"{path!r} is {len(names):,} files, such as {', '.join(names[:5])}. Name one.")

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
        more = len(names) - 2 * _MOST_LISTED
        rest = [f"… and {more:,} more. Narrow the list with a glob, such as *word*."] * (more > 0)
        unread = self._unread(_normal(path))
        return "\n".join([*names[: 2 * _MOST_LISTED], *rest, *unread]) or "There are no documents."

    def passages(self, name: str) -> list[Passage]:
        command = regex_stage(f'{FILE_FIELD}{literal(name)}", ') + f" {CORPUS_NAME}"
        return [Passage.parse(line.decode()) for line in self._lines(command)]

    def _pattern(self, path: str) -> str:
        if not (name := _normal(path)):
            return ""
        if (is_absolute := name.startswith("/")) and not (name := self._name_of(name)):
            return ""
        # As it stands, then as a glob, and last as the end of a name.
        tried = [literal(name), *[_glob(name)] * (has_magic(name) or "{" in name)]
        tried += [f"{_ANY}*/{tried[-1]}"] * (not is_absolute)
        if "/" not in name and len(tried) == 3:
            tried[1:] = [f"(?:{_ANY}*/)?{tried[1]}"]
        for pattern in (f'{each}(?:/|", )' for each in tried):
            if self._lines(f"{regex_stage(FILE_FIELD + pattern)} {CORPUS_NAME} | head -n 1"):
                return pattern
        return self._missing(path)

    def _name_of(self, absolute: str) -> str:
        for path in (Path(absolute), Path(os.path.realpath(absolute.replace("\0", "")))):
            for source, name in describe(self._searcher).sources:
                if path.is_relative_to(source):
                    return _normal(str(name / path.relative_to(source)))
        return self._missing(absolute)

    def _missing(self, path: str) -> NoReturn:
        if unread := self._unread(_normal(path)):
            raise GrepSeekError(" ".join(unread))
        if why := why_missing(_normal(path), describe(self._searcher).left_out):
            raise GrepSeekError(why)
        names = {each.rpartition("/")[2].lower(): each for each in self.names()}
        near = [names[each] for each in get_close_matches(path.rpartition("/")[2].lower(), names, 3, 0.7)]
        raise GrepSeekError(f"no file matches {path!r}" + f"; the nearest are {', '.join(near)}" * bool(near))

    def _unread(self, path: str) -> list[str]:
        """A model would otherwise take a file that could not be read for one that does not exist."""
        corpus = describe(self._searcher)
        lines = []
        for label, reasons in (("Not read", corpus.unread), ("Left out", unasked(corpus.left_out))):
            found = [
                f"[{label}: {name}: {why}]" for name, why in reasons if not path or f"/{path}/" in f"/{name}/"
            ]
            lines += found[:_MOST_UNREAD]
            if len(found) > _MOST_UNREAD:
                lines.append(f"[{label}: {len(found) - _MOST_UNREAD:,} more]")
        return lines

    def _lines(self, command: str) -> list[bytes]:
        result = self._searcher.run(command, timeout=self._timeout, max_bytes=_MOST_BYTES)
        if result.truncated:
            raise GrepSeekError("that is too much to read at once. Search it, or name a part of it")
        return output_of(result).split(b"\n")[:-1]


def _normal(path: str) -> str:
    path = path.strip().removeprefix("./").rstrip("/")
    return "" if path == "." else path


def _glob(glob: str) -> str:
    def translate(found: re.Match[str]) -> str:
        part = found[0]
        if part.startswith("**"):
            return f"(?:{_ANY}*/)?" if part.endswith("/") else f"{_ANY}*"
        if len(part) == 1:
            return {"*": '[^/"]*', "?": '[^/"]'}.get(part) or literal(part)
        if part[0] == "[":
            return part.replace("[!", '[^/"')
        return f"(?:{'|'.join(map(_glob, part[1:-1].split(',')))})"

    return f"(?i:{_GLOB_PART.sub(translate, glob)})"

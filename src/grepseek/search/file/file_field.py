"""Choosing passages by the document that they were cut from, which each names in its "file" field."""

import json
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from glob import has_magic
from unicodedata import normalize

from grepseek._native import HandOver
from grepseek.base import GrepSeekError
from grepseek.search.assist.term import Term
from grepseek.search.result import CORPUS_NAME
from grepseek.text import FILE_FIELD, stored_name

_ANY = r'(?:[^"\\]|\\.)'
_IN_A_NAME = r'(?:[^/"\\]|\\.)'
_GLOB_PART = re.compile(r"\*\*/?|\*|\?|\[!?[\w-]+\]|\{[^{}]*,[^{}]*\}|.", re.DOTALL)
_as_json = json.JSONEncoder(ensure_ascii=False).encode

FIRST_PASSAGES = rf"""rg -F '#1", ' {CORPUS_NAME} | rg -o '^\{{"id": ".*#1", "contents"'"""
"""Prints the start of each document's first passage, which `file_of_first` reads."""
FILE_FIELDS = f"""rg -o '{FILE_FIELD}{_ANY}*"'"""
"""A stage that prints each passage's field, which `file_of_field` reads."""


def file_of_first(start: bytes) -> str:
    return str(json.loads(start + b": 0}")["id"]).removesuffix("#1")


def file_of_field(field: bytes) -> str:
    return str(json.loads(b"{%b}" % field)["file"])


def plain_path(path: str) -> str:
    """Empty for the whole corpus."""
    path = path.strip().removeprefix("./").rstrip("/")
    return "" if path == "." else path


def matching_files(path: str, files: Sequence[str]) -> tuple[str, list[str]]:
    """A regex for the field's value, and the `files` that it matches.

    The path is tried as it stands, then as a glob, and last as the end of a name, unless it starts
    with a slash, which stands for the top of the corpus. Its accents may be composed or not, since a Mac
    stores them apart and people type them composed.
    """
    spellings = dict.fromkeys([path, normalize("NFC", path), normalize("NFD", path)])
    return next((found for each in spellings if (found := _matching(each, files))[1]), ("", []))


def _matching(path: str, files: Sequence[str]) -> tuple[str, list[str]]:
    if not (name := plain_path(path).lstrip("/")):
        return "", list(files)
    is_glob, is_from_the_top = has_magic(name) or "{" in name, path.lstrip().startswith("/")
    loosest = _glob(name) if is_glob else _literal(name)
    tried = [_literal(name), loosest]
    if is_glob and "/" not in name and not is_from_the_top:
        tried[1] = f"(?:{_ANY}*/)?{loosest}"
    elif not is_from_the_top:
        tried.append(f"{_ANY}*/{loosest}")
    fields = [(file, f"{_as_json(file)}, ".encode()) for file in files if is_glob or name in file]
    for pattern in (f'{each}(?:/|", )' for each in dict.fromkeys(tried)):
        # The kernel's regexes take linear time, whatever the glob.
        with suppress(HandOver):
            is_in = _term(f'^"{pattern}').compiled.is_in
            if found := [file for file, field in fields if is_in(field)]:
                return pattern, found
    return "", []


def scope_of(paths: Sequence[str], files: Callable[[str], list[str]]) -> Term:
    """Passes the passages of these paths. `files` is the corpus's own, and each path must match some."""
    patterns = []
    for path in dict.fromkeys(paths):
        pattern, found = matching_files(path, files(path))
        if not found:
            raise NoSuchFile(f"no file matches {path!r}")
        patterns.append(pattern)
    return _term(f"{FILE_FIELD}(?:{'|'.join(patterns)})")


def scope_of_names(names: Sequence[str]) -> Term:
    """Passes the passages of the files that have just these names, or are in folders that have."""
    return _term(f'{FILE_FIELD}(?:{"|".join(_literal(stored_name(name)) for name in names)})(?:/|", )')


def stage_for(scope: Term) -> str:
    """The same filter as the first stage of a command."""
    # Single quotes, so that the backslashes of a long pattern are not doubled.
    return "rg '" + scope.patterns[0].replace("'", r"\x27") + "'"


def stage_for_file(file: str) -> str:
    return stage_for(_term(f'{FILE_FIELD}{_literal(file)}", '))


class NoSuchFile(GrepSeekError):
    """A path names no document that has passages."""


def _term(pattern: str) -> Term:
    return Term((pattern,), patterns=(pattern,), rigid=True)


def _literal(name: str) -> str:
    """A regex for a name as the corpus's JSON has it."""
    return re.sub(r"[\\.+*?()|\[\]{}^$]", r"\\\g<0>", _as_json(name)[1:-1])


def _glob(glob: str) -> str:
    def translate(found: re.Match[str]) -> str:
        part = found[0]
        if part.startswith("**"):
            return f"(?:{_ANY}*/)?" if part.endswith("/") else f"{_ANY}*"
        if len(part) == 1:
            return {"*": f"{_IN_A_NAME}*", "?": _IN_A_NAME}.get(part) or _literal(part)
        if part[0] == "[":
            return part.replace("[!", '[^/"')
        return f"(?:{'|'.join(map(_glob, part[1:-1].split(',')))})"

    return f"(?i:{_GLOB_PART.sub(translate, glob)})"

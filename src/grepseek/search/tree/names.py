"""The names of a folder's files, as commands write them."""

import os
import re
from fnmatch import translate
from glob import has_magic

from grepseek import _native

_CLASSES = {"alpha": "a-zA-Z", "digit": "0-9", "alnum": "a-zA-Z0-9", "upper": "A-Z", "lower": "a-z"}
_CLASSES |= {"xdigit": "0-9a-fA-F", "space": " \t-\r", "blank": " \t"}
_CLASSES |= {"punct": ":-@!-/[-`{-~", "graph": '"-~!', "print": " -~", "cntrl": "\x01-\x1f\x7f"}
_NAMED_CLASS = re.compile(rf"\[:({'|'.join(_CLASSES)}):\]")
_BRACKETS = re.compile(rf"(?<=\[)!?\]?(?:{_NAMED_CLASS.pattern}|[^\]])*+\]")


def name_of(path: str) -> str:
    """The folder itself is ""."""
    return "/".join(part for part in path.split("/") if part not in ("", "."))


def expand(files: _native.Files, pattern: str) -> list[str]:
    """What a shell would make of a glob, in a folder that held only these files."""
    if pattern.startswith("/") or ".." in pattern.split("/"):
        return []
    *leading, last = pattern.split("/")
    folders = [""]
    for part in leading:
        folders = [f"{path}/" for folder in folders for path in _matches(files, folder, part, ends=False)]
    return sorted(
        (path for folder in folders for path in _matches(files, folder, last, ends=True)), key=os.fsencode
    )


def _matches(files: _native.Files, folder: str, part: str, *, ends: bool) -> list[str]:
    if part in ("", "."):
        return [folder + part]
    if not has_magic(part):
        name = name_of(folder + part)
        return [folder + part] if files.is_folder(name) or (ends and files.below(name)) else []
    part = _BRACKETS.sub(lambda within: _NAMED_CLASS.sub(lambda name: _CLASSES[name[1]], within[0]), part)
    own, below = files.entries(name := name_of(folder))
    start = len(name) + 1 if name else 0
    fits = re.compile(("" if part[0] == "." else r"(?!\.)") + translate(part)).match
    return [folder + entry[start:] for entry in (own + below if ends else below) if fits(entry[start:])]

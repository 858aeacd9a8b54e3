"""Why a file of a folder is not searched, and saying so to the user and to a model."""

import logging
import os
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from enum import StrEnum
from fnmatch import fnmatchcase
from functools import lru_cache
from glob import has_magic
from typing import TYPE_CHECKING

from grepseek import _native
from grepseek.base import identity, setting
from grepseek.search.command.parsing import Refusal
from grepseek.search.command.rules import paths_read
from grepseek.search.command.sequence import read_steps_in
from grepseek.search.query import Query
from grepseek.search.result import Result
from grepseek.search.tree.names import WorkingFolder, folder_of, name_of

if TYPE_CHECKING:
    from grepseek.search.selection.folder_walk import Root

Reasons = Sequence[tuple[str, str]]
"""Names, each with why it is not searched. A folder's name ends in a slash."""


class Why(StrEnum):
    """All but the last five have the names that the kernel gives them."""

    Hidden = "it is hidden"
    Ignored = "an ignore file such as .gitignore names it"
    Excluded = "an exclude glob names it"
    Cache = "it is grepseek's cache"
    Link = "it is a symbolic link"
    Special = "it is a pipe, a socket or a device"
    Unlistable = "it cannot be listed"
    Dependencies = "it holds a project's dependencies"
    BuildOutput = "it holds a project's build output"
    Bytecode = "it holds Python's compiled files"
    Run = "a grepseek run wrote it"
    Questions = "it holds the questions of this run"
    PrivateKey = "it is a private key"
    HoldsKey = "it holds a private key or a token"
    HoldsPasswords = "it holds a table of passwords"
    Credentials = "it holds credentials"
    Passwords = "it is a list of passwords"
    SecretName = "its name is that of a file of secrets"
    KeyInDocument = "only the private key or token in it"
    PasswordRows = "only its rows of passwords"
    SecretAttachment = "only the credentials that are inside it"
    NotADocument = "grepseek does not read files of this kind"
    NoText = "it is a picture in which no text was found"


NO_DOCUMENT = frozenset([Why.NotADocument, Why.NoText])
IN_PART = frozenset([Why.KeyInDocument, Why.PasswordRows, Why.SecretAttachment])
REDACTABLE = frozenset([Why.HoldsKey, Why.HoldsPasswords])
"""A document that has such a secret among other text can be read without it."""
SECRET = IN_PART | REDACTABLE | {Why.PrivateKey, Why.Credentials, Why.Passwords, Why.SecretName}
UNASKED = SECRET | {Why.Dependencies, Why.BuildOutput, Why.Run, Why.Questions}
"""GrepSeek chose these, so it names them. A user knows what they have hidden, and may want it unsaid."""

_MOST_NAMED = 8
_NO_SUCH_FILE = b"No such file or directory"
# GNU's tools write café.md as 'caf'$'\303\251''.md', or as 'caf\303\251.md'.
_ESCAPED_BYTE = re.compile(rb"(?:'\$')?\\([23][0-7]{2})(?:'')?")
_log = logging.getLogger(__name__)


def unasked(left_out: Reasons) -> list[tuple[str, str]]:
    """Secrets come first."""
    return sorted((each for each in left_out if each[1] in UNASKED), key=lambda each: each[1] not in SECRET)


def warn_of_left_out(left_out: Reasons, *, in_full: bool = False) -> None:
    """In one line, unless `in_full`."""
    named = unasked(left_out)
    chosen = [f"{printable_name(name)} ({why})" for name, why in named]
    if in_full:
        for each in chosen:
            _log.warning("left out: %s", each)
    elif chosen:
        more = f" and {len(chosen) - _MOST_NAMED:,} more" if len(chosen) > _MOST_NAMED else ""
        may_return = any(why not in (Why.Run, Why.Questions) for _, why in named)
        remedy = f". {setting('include', 'NAME')} brings one back" if may_return else ""
        _log.warning("left out: %s%s%s", ", ".join(chosen[:_MOST_NAMED]), more, remedy)


def warn_of_idle_excludes(exclude: Sequence[str], left_out: Reasons) -> None:
    """A slip in a glob would have a private file searched, and sent to a model, with no word of it."""
    names = [name.rstrip("/").rpartition("/")[2].lower() for name, why in left_out if why == Why.Excluded]
    for glob in exclude:
        last = glob.rstrip("/").rpartition("/")[2].lower()
        # Braces mean more to the kernel than they do here.
        if not any("{" in last or name == last or fnmatchcase(name, last) for name in names):
            _log.warning("%s matches no file or folder that would be searched", setting("exclude", glob))


def identity_of_rules(path: str) -> object:
    """What changes when one of a walk's `outer_rules` does. Most rewrites of Git's index change no rule."""
    found = identity(path)
    return _tracked_in(path, found) if path.endswith("/index") and ".git/" in path else found


@lru_cache(maxsize=1024)
def _tracked_in(index: str, _: object) -> int:
    return _native.fingerprint_of_git_index(index)


def printable_name(name: str) -> str:
    return name if name.isprintable() else repr(name)


def why_missing(path: str, reasons: Reasons) -> str:
    """As in ".git/ is left out: it is hidden", for a path or a glob. Empty if nothing there is left out."""
    parts = name_of(path).split("/")
    ways = {"/".join(parts[:end]) for end in range(1, len(parts) + 1)}
    is_glob = has_magic(path)
    for name, why in reasons:
        own = name.removesuffix("/")
        # A glob must not be a way to list what the user has hidden.
        fits = own in ways or (is_glob and why in UNASKED and fnmatchcase(own, name_of(path)))
        if fits and why not in IN_PART:
            return f"{printable_name(name)} is left out of the search: {why}"
    return ""


def explain_missing(
    result: Result, query: Query, explain: Callable[[str], str], roots: Sequence["Root"] = ()
) -> Result:
    """The programs never see a file that is left out, and would tell their user that it does not exist.

    `explain` answers for a path as `why_missing` does. `roots` give absolute paths their meaning.
    """
    # The kernel hands over any command that names a missing file, but cd complains without a program.
    found_all = result.route == "kernel" and _NO_SUCH_FILE not in result.stderr
    if found_all or result.route == "refused" or result.timed_out or not isinstance(query.asked, str):
        return result
    complaints, notices = result.stderr.split(b"\n"), [result.notice]
    for path, from_top in _paths_named(query.asked, roots):
        about = [at for at, line in enumerate(complaints) if says_missing(line, path)]
        if (about or not has_magic(path)) and (why := explain(from_top)):
            for at in about:
                complaints[at] = complaints[at].partition(b":")[0] + b": " + why.encode()
            if not about:
                notices.append(f"{why}.")
    return replace(result, stderr=b"\n".join(complaints), notice=" ".join(filter(None, notices)))


def _paths_named(command: str, roots: Sequence["Root"]) -> list[tuple[str, str]]:
    """Each as it was written, and as it would be at the top of the folder."""
    try:
        steps = read_steps_in(WorkingFolder("", roots), command)
    except Refusal:
        return []
    calls = (call for step in steps for call in step.calls)
    paths = ((path, folder_of(call).from_top(path)) for call in calls for path in paths_read(call))
    return list(dict.fromkeys(paths))


def says_missing(complaint: bytes, path: str) -> bool:
    """Whether this line of a program's errors says that there is no such file."""
    if _NO_SUCH_FILE not in complaint:
        return False
    complaint = _ESCAPED_BYTE.sub(lambda found: bytes([int(found[1], 8)]), complaint)
    marked = (form % os.fsencode(path) for form in (b" %b:", b"'%b'", b'"%b"', b" %b ("))
    return any(each in complaint for each in marked)

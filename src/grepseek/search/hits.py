"""Which passage, or which line of which file, each line of a result's output is."""

import posixpath
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from grepseek.text import Passage

# What rg and grep put before a passage with -H, -n and -b.
_BEFORE_JSON = r"(?P<name>(?:\./)?corpus\.jsonl[:-])?(?:\d+[:-])*(?=\ufeff?\{)"
_CORPUS_NAME = r"^(?:\./)?corpus\.jsonl[:-]"
_NAME_WITH_A_COLON = r"([^:.]+: [^:]{0,200}?\.[A-Za-z]\w{0,5}):"


class OutputForm(NamedTuple):
    """How the lines were printed. The engine knows that from the stages that it ran."""

    is_verbatim: bool = False
    """Each line stands in the corpus as it is here. A command can also cut text, count it or make it up."""
    of_files: bool = False
    """The lines are those of a folder's own files, and not passages."""
    only_file: str = ""
    """The one file or folder that they were read from, if it is known."""
    has_names: bool = False
    """A file's name may come before each line."""
    has_numbers: bool = False
    """A line's number comes before it."""
    starts: Sequence[Sequence[str]] = ()
    """How a file's name may start as it is printed, each with the start that it has at the folder's top."""
    parts: Sequence[tuple[int | None, Sequence[Any]]] = ()
    """Of several pipelines: how many lines each printed, or None for all the rest, and its own form."""


PASSAGES = OutputForm(is_verbatim=True)


def read_hits(stdout: bytes, form: OutputForm) -> list[Passage]:
    """One for each line of the output."""
    lines = stdout.decode("utf-8-sig", "replace").removesuffix("\n").split("\n") if stdout else []
    hits: list[Passage] = []
    for count, part in form.parts:
        hits += _hits(lines[len(hits) :][:count], OutputForm(*part))
    return hits + _hits(lines[len(hits) :], form)


def _hits(lines: Sequence[str], form: OutputForm) -> list[Passage]:
    names = (
        {_name_in(line.removeprefix("./"), form) for line in lines if ":" in line} if form.of_files else set()
    )
    names -= {name.partition(":")[0] for name in names if ":" in name}
    return [_hit(line, form, names) for line in lines]


def _name_in(line: str, form: OutputForm) -> str:
    """What comes before its first colon, unless that is a part of a name such as "Q1: plan.pdf"."""
    found = re.match(_NAME_WITH_A_COLON + (r"\d+:" if form.has_numbers else ""), line)
    return found[1] if found else line.partition(":")[0]


def _hit(line: str, form: OutputForm, names: set[str]) -> Passage:
    if (prefix := re.match(_BEFORE_JSON, line)) and (prefix["name"] or not form.of_files):
        return Passage.parse(line[prefix.end() :].removeprefix("\ufeff"))
    if form.of_files:
        return _line_of_a_file(line.removeprefix("./"), form, names)
    text = re.sub(_CORPUS_NAME, "", line) if form.has_names else line
    # A line of plain text may start with a number of its own, so one is taken off only if it was asked for.
    if not (form.has_numbers and (numbered := re.match(r"(\d+)[:-]", text))):
        return Passage.parse(text)
    place = {"file": "corpus.jsonl", "line": int(numbered[1])} if form.is_verbatim else {}
    return Passage(text[numbered.end() :].removeprefix("\ufeff"), fields=place)


def _line_of_a_file(line: str, form: OutputForm, names: set[str]) -> Passage:
    fields: dict[str, Any] = {}
    only = form.only_file
    is_of_one_file = only not in ("", ".") and not line.startswith(only.rstrip("/") + "/")
    if form.has_names and (not is_of_one_file or line.startswith((f"{only}:", f"{only}-"))):
        # A match has ":" after its file's name. Context has "-", which a name may hold too.
        starts = (line[: mark.start()] for mark in re.finditer("[:-]", line))
        if name := next((start for start in starts if start in names), ""):
            fields["file"], line = name, line[len(name) + 1 :]
    elif is_of_one_file:
        fields["file"] = only
    if form.has_numbers and (numbered := re.match(r" *(\d+)[:\t-]", line)):
        fields["line"], line = int(numbered[1]), line[numbered.end() :]
    if form.starts and "file" in fields:
        fields["file"] = _from_the_top(fields["file"], form.starts)
    return Passage(line, fields=fields)


def _from_the_top(path: str, starts: Sequence[Sequence[str]]) -> str:
    for printed, name in starts:
        if not printed or f"{path}/".startswith(f"{printed}/"):
            return posixpath.normpath(f"./{name}/{path[len(printed) :]}")
    return path

"""Which passage, or which line of which file, each line of a command's output is."""

import re
from contextlib import suppress
from typing import Any

from grepseek.base import GrepSeekError
from grepseek.search import (
    CORPUS_NAME,
    Invocation,
    Refusal,
    Searcher,
    file_operands,
    parse_list,
    quote,
    read_options,
)
from grepseek.text import Passage

# What rg and grep put before a passage with -H, -n and -b.
_BEFORE_PASSAGE = re.compile(rf"\ufeff?((?:\./)?{re.escape(CORPUS_NAME)}[:-])?(?:\d+[:-])*(?=\{{)")
_ADDRESS = r"(?:[+~]?\d+|\$|/(?:\\.|[^/\\])*/I?)"
_SED_THAT_CHOOSES = re.compile(rf"(?:\s*{_ADDRESS}(?:,{_ADDRESS})?!?[pdq]\s*(?:;|$))+")
_AWK_THAT_MAY_CHANGE = re.compile(r"\{|sub|getline|\+\+|--|(?<![=!<>])=(?!=)")
# An option that the parser need not know keeps its dashes.
_CHANGING_OPTIONS = (
    "only-matching replace count bytes label max-columns version help type-list generate "
    "count-matches heading pretty --json --stats --version -V --help -h --pcre2-version"
).split()
_LISTING_OPTIONS = ("files", "files-with-matches", "files-without-match", "--files-without-match")
_NUMBERED = re.compile(r"(\d+)[:-](.*)")


class PassagesOfOutput:
    def __init__(self, command: str, stdout: bytes, searcher: Searcher) -> None:
        self._lines = stdout.decode(errors="replace").split("\n")
        self._pipelines: list[list[Invocation]] = []
        with suppress(Refusal, GrepSeekError):  # then a line has no known place
            parsed = parse_list(command, lambda glob: _expand(glob, searcher))
            self._pipelines = [list(map(read_options, pipeline.stages)) for pipeline in parsed]
        self._files = [name.removeprefix("./") for calls in self._pipelines for name in _inputs(calls[0])]

    def __len__(self) -> int:
        return len(self._lines)

    def line(self, number: int) -> str:
        return self._lines[number]

    @property
    def is_verbatim(self) -> bool:
        """Whether its lines stand in the corpus as they are here. A command can also make text up."""
        return bool(self._pipelines) and all(map(_is_verbatim, self._pipelines))

    @property
    def takes_in_errors(self) -> bool:
        """An error can repeat the command's own words."""
        return any(call.errors == "merged" for calls in self._pipelines for call in calls)

    def at(self, number: int) -> Passage:
        line = self._lines[number] if number < len(self._lines) else ""
        prefix = _BEFORE_PASSAGE.match(line)
        if not self._pipelines or set(self._files) == {CORPUS_NAME} or (prefix and prefix[1]):
            return Passage.parse(line[prefix.end() :] if prefix else line)
        (first, *rest), *others = self._pipelines
        if others or not all(_keeps_lines_whole(call) and not call.has("line-number") for call in rest):
            return Passage(line)
        return self._line_of_a_file(line, first)

    def _line_of_a_file(self, line: str, first: Invocation) -> Passage:
        """What comes before the text depends on the first stage, and on how many files it was given."""
        fields: dict[str, Any] = {}
        line = line.removeprefix("./")
        only = self._files[0] if len(self._files) == 1 else ""
        one_file = only not in ("", ".") and not line.startswith(only.rstrip("/") + "/")
        searched = first.program in ("rg", "grep")
        if first.program in ("ls", "find") or first.has(*_LISTING_OPTIONS):
            return Passage(line)
        if searched and not first.has("no-filename") and (not one_file or line.startswith(f"{only}:")):
            if name := self._name_before(line):
                fields["file"], line = name, line[len(name) + 1 :]
        elif one_file and not (searched and first.has("no-filename")):
            fields["file"] = only
        if searched and first.has("line-number") and (numbered := _NUMBERED.match(line)):
            fields["line"], line = int(numbered[1]), numbered[2]
        return Passage(line, fields=fields)

    def _name_before(self, line: str) -> str:
        """A match has ":" after its file's name. Context has "-", which a name may hold too."""
        names = (other.removeprefix("./").partition(":")[0] for other in self._lines if ":" in other)
        return min((name for name in names if line.startswith((f"{name}:", f"{name}-"))), key=len, default="")


def _inputs(call: Invocation) -> list[str]:
    return file_operands(call) or ([] if call.stdin is None else [call.stdin])


def _is_verbatim(calls: list[Invocation]) -> bool:
    numbers_lines = any(call.has("line-number") for call in calls[1:])
    return not calls[0].has(*_LISTING_OPTIONS) and all(map(_keeps_lines_whole, calls)) and not numbers_lines


def _keeps_lines_whole(call: Invocation) -> bool:
    """Whether a stage only chooses among lines. The first may also put their places before them."""
    if call.program == "sed":
        return all(map(_SED_THAT_CHOOSES.fullmatch, call.values("expression") or call.operands[:1]))
    if call.program == "awk":
        return not any(map(_AWK_THAT_MAY_CHANGE.search, call.operands[:1]))
    if call.program == "cat":
        return not call.options
    if call.program in ("head", "tail") and (len(file_operands(call)) > 1 or call.has("verbose")):
        return False  # It prints each file's name as a heading.
    changes = call.has(*_CHANGING_OPTIONS)
    adds_text = any(name.endswith("-separator") for name, _ in call.options)
    return call.program in ("rg", "grep", "head", "tail", "sort", "uniq") and not (changes or adds_text)


def _expand(glob: str, searcher: Searcher) -> list[str]:
    """The files that a glob names. The searcher may be on another machine, so it is asked."""
    pattern = "./" + glob.removeprefix("./")
    depth = pattern.count("/")
    found = searcher.run(f"find . -mindepth {depth} -maxdepth {depth} -path {quote(pattern)}").stdout
    return [name.removeprefix("./") for name in found.decode(errors="replace").split("\n") if name]

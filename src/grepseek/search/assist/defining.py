"""Finds the passages of source code that define a name, which come before those that only use it."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from grepseek.search.assist.candidate import Candidate
from grepseek.search.assist.source import FirstLines, Line, LineSource
from grepseek.search.assist.term import Term
from grepseek.text import (
    FILE_FIELD,
    SOURCE_SUFFIXES,
    DefinitionKind,
    definition_regex,
    definitions_in,
    is_function_word,
)

_OF_SOURCE_CODE = rf'{FILE_FIELD}(?:[^"\\]|\\.)*\.({"|".join(SOURCE_SUFFIXES)})"'
_is_source_code = re.compile(_OF_SOURCE_CODE.encode()).search
# In `Corpus.find` and `tree::walk`, the last part is the name.
_NAME = re.compile(r"(`?)(?:[\w$]+(?:\.|::|#))*([\w$]+)(\(?)")
_LIKE_CODE = re.compile(r"_|\$|[a-z0-9][A-Z]|[A-Z]{2}[a-z]{2}")
_ASKING = frozenset("declaration declared defined defines definition implementation implemented".split())
_ABOUT_CODE = frozenset(
    """class code const constant def define enum find fn func function interface macro method show source
    struct trait type""".split()
)
"""Each of these is a name only where there is no other."""
_MOST_NAMES, _MOST_LINES = 4, 1000
_MOST_AMONG_OTHER_WORDS = 2


class Names(NamedTuple):
    """Those that a search may be about, as they were written."""

    names: tuple[str, ...]
    are_all: bool
    """Nothing else is asked."""

    @classmethod
    def asked_in(cls, text: str) -> "Names":
        """A plain word counts only if it stands alone: "how to read a file" is not about `def read`."""
        words = list(_NAME.finditer(text))
        telling = [one for one in words if not is_function_word(one[2].lower()) and one[2] not in _ASKING]
        telling = [one for one in telling if one[2] not in _ABOUT_CODE] or telling[-1:] or words[:1]
        is_alone = len({one[2] for one in telling}) == 1
        marked = [one[2] for one in telling if is_alone or one[1] or one[3] or _LIKE_CODE.search(one[2])]
        names = [name for name in dict.fromkeys(marked) if not name[0].isdigit()]
        return cls(tuple(names[:_MOST_NAMES]), is_alone)


NO_NAMES = Names((), False)


def defining_lines(
    source: LineSource, asked: Names, known: Sequence[Line], terms: Sequence[Term], *, numbered: bool
) -> list[Line]:
    """Those that pass `terms` and may define a name. Its uses may have filled the `known` lines."""
    if not asked.names:
        return []
    has_code = any(_is_source_code(line[0]) for line in known)
    # A corpus of prose should not pay for a second search.
    if not (has_code or (any(map(_LIKE_CODE.search, asked.names)) and _has_files(known))):
        return []
    in_code = [*terms, Term(asked.names, rigid=True), _regex(_OF_SOURCE_CODE)]
    (found,) = source.first_lines(FirstLines(in_code, _MOST_LINES, numbered=numbered))
    if not found.complete:
        in_code.append(_regex(definition_regex(asked.names)))
        (found,) = source.first_lines(FirstLines(in_code, _MOST_LINES, numbered=numbered))
    return [line for line in found.lines if _standing(line, asked) is not None]


def definitions_first(lines: Sequence[Line], asked: Names) -> list[Line]:
    """The others keep their order, as do definitions that are equally telling."""
    if not (asked.names and FILE_FIELD.encode() in b"".join([line[0] for line in lines])):
        return list(lines)
    standings = {line: standing for line in lines if (standing := _standing(line, asked)) is not None}
    first = sorted(standings, key=standings.__getitem__)[: None if asked.are_all else _MOST_AMONG_OTHER_WORDS]
    return list(dict.fromkeys([*first, *lines]))


def _standing(line: Line, asked: Names) -> tuple[DefinitionKind, bool] | None:
    """Lower is better. A class comes before its constructor, and a function before a method."""
    if not (asked.names and _is_source_code(line[0])):
        return None
    passage = Candidate(line, None).passage
    return min(
        (
            (one.kind, one.indent > 0)
            for one in definitions_in(passage.file, passage.text, asked.names)
            # Someone who seeks "revenue" among notes and scripts does not want a script's variable.
            if one.kind == DefinitionKind.BODY or not (one.name.isalpha() and one.name.islower())
        ),
        default=None,
    )


def _has_files(lines: Sequence[Line]) -> bool:
    return any(FILE_FIELD.encode() in line[0] for line in lines[:1])


def _regex(pattern: str) -> Term:
    return Term((pattern,), patterns=(pattern,), rigid=True)

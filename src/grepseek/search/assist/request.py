"""Reads a command as a subject, some filters and a number of lines."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from grepseek._native import HandOver
from grepseek.search.filters import read_filter, read_head
from grepseek.search.options import Invocation
from grepseek.search.passage import PLACES
from grepseek.search.plan import check_input, is_plain_cat
from grepseek.search.spelling import fold

MOST_LINES = 1000
"""A command that asks for more stays exact. One without `head` gets this many."""

FILE_FIELD = '"file": "'

_ON_A_PLACE = re.compile(rf'"(?:file|{"|".join(PLACES)})": ["\d(\[]')
_MOST_TERMS = 12
_REGEX_SYNTAX = re.compile(r"[\\.+*?()|\[\]{}^$]")
_POSSESSIVE = re.compile(r"(?<=\w)'s$|(?<=s)'$")


@dataclass(frozen=True)
class Term:
    """One filter of literal text. A line passes if it holds any of `texts`."""

    texts: tuple[str, ...]
    ignore_case: bool = False
    word: bool = False
    exact: bool = False
    """Only as written, rather than in any spelling."""
    regex: bool = False
    """Only a `Request.scope` is one, and that is never checked against a candidate."""

    @cached_property
    def forms(self) -> tuple[str, ...]:
        """What a line must hold once it is folded."""
        return tuple(_POSSESSIVE.sub("", fold(text)) for text in self.texts)

    @cached_property
    def names(self) -> tuple[str, ...]:
        """The folded titles of articles on it. A possessive may be part of one: "McDonald's"."""
        return tuple(sorted({name.strip('" ') for name in (*self.forms, *map(fold, self.texts))}))

    @cached_property
    def _respelled_as_words(self) -> bool:
        """Otherwise "US" would be a spelling of "thus", and "Let's" of "Inlet"."""
        pairs = zip(self.forms, self.texts, strict=True)
        return self.word or any(len(form) <= 3 or form != fold(text) for form, text in pairs)

    def is_written_in(self, line: str) -> bool:
        if self.ignore_case:
            return _holds(line.lower(), [text.lower() for text in self.texts], as_words=self.word)
        return _holds(line, self.texts, as_words=self.word)

    def is_in(self, line: str, folded: str) -> bool:
        respelled = not self.exact and _holds(folded, self.forms, as_words=self._respelled_as_words)
        return respelled or self.is_written_in(line)

    def __str__(self) -> str:
        return " or ".join(f'"{text}"' for text in self.texts)


def _holds(line: str, texts: Sequence[str], *, as_words: bool) -> bool:
    return any(count_words(line, text) if as_words else text in line for text in texts)


def count_words(line: str, text: str) -> int:
    """How often `text` is in `line` without cutting a word of Latin letters or digits."""
    count, at = 0, line.find(text)
    while at >= 0 and count < 8:
        count += not _inside_word(line, at) and not _inside_word(line, at + len(text))
        at = line.find(text, at + len(text))
    return count


def _inside_word(line: str, at: int) -> bool:
    pair = line[at - 1 : at + 1] if at else ""
    return len(pair) == 2 and pair.isascii() and pair.isalnum()


@dataclass(frozen=True, slots=True)
class Request:
    subject: Term
    filters: tuple[Term, ...]
    keep: int
    ends_in_head: bool
    scope: tuple[Term, ...] = ()
    """The filters on the fields that give a file or a place in it."""


def read_request(calls: list[Invocation]) -> Request | None:
    """None for any other shape: counts, regexes, `-v`, `-o`, `-n` and other programs stay exact."""
    terms: list[Term] = []
    scope: list[Term] = []
    keep: int | None = None
    try:
        for index, call in enumerate(calls):
            check_input(call, first=index == 0)
            if index == 0 and is_plain_cat(call):
                continue
            if call.program == "head" and terms and index == len(calls) - 1:
                keep = min(read_head(call), keep or MOST_LINES + 1)
                continue
            if call.program not in ("rg", "grep") or keep is not None:
                return None
            found, texts = read_filter(call), call.values("regexp") or call.operands[:1]
            literal = call.has("fixed-strings") or not _REGEX_SYNTAX.search("".join(texts))
            is_scope = all(_ON_A_PLACE.match(text) for text in texts) and (literal or not found.posix)
            if (
                not (literal or is_scope)
                or found.invert
                or found.count
                or found.number
                or found.only_matching
                or found.whole_line
            ):
                return None
            ignore_case = found.ignore_case or (found.smart_case and all(map(str.islower, texts)))
            if is_scope:
                scope.append(Term(tuple(texts), ignore_case, found.word, exact=True, regex=not literal))
            else:
                terms.append(Term(tuple(texts), ignore_case, found.word))
            keep = found.limit
    except HandOver:
        return None
    forms = [form for term in terms for form in term.forms]
    readable = all(text.isprintable() for term in terms for text in term.texts)
    if not 0 < len(forms) <= _MOST_TERMS or not readable or not all(map(str.strip, forms)):
        return None
    if keep is not None and not 0 < keep <= MOST_LINES:
        return None
    return Request(terms[0], tuple(terms[1:]), keep or MOST_LINES, calls[-1].program == "head", tuple(scope))

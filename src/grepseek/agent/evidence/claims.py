"""Cutting an answer into its claims: each sentence, with what it cites and what it quotes."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from grepseek.agent.evidence.clauses import dates_masked
from grepseek.agent.evidence.marks import CITATION, CITATIONS, citations_in, copied_marks, without_marks
from grepseek.agent.trajectory import Source
from grepseek.text import blanked, sentence_ends

_CITATIONS_AT_THE_END = re.compile(rf"{CITATIONS.pattern}[.,]?$")
_CODE = re.compile(r"```.*?```|`[^`\n]+`", re.S)
_QUOTATION = re.compile(
    r'(?<![A-Za-z\d"])"([^"\n]{1,2000})"|“([^“”]{1,2000})”|„([^“”\n]{1,2000})[“”]|«([^«»]{1,2000})»'
    r"|「([^「」\n]{1,2000})」|(?<!\w)‘([^‘\n]{1,2000}?)’(?!\w)"
    r'|^> (?!["“])((?:(?!\[\d)[^\n]){1,2000})',
    re.M,
)
_BEFORE_A_QUOTATION = re.compile(r':\n{1,2}(?=[>"“])')
_BEFORE_A_LINE_OF_CITATIONS = re.compile(rf"\n{{1,2}}(?=(?:Sources?:)?{CITATIONS.pattern}\.?$)", re.M)
_LIST_NUMBER = re.compile(r"^[ *#]{0,8}\d{1,2}[.)]\**(?= [^\[【])", re.M)
_NO_PART_OF_THE_CLAIM = re.compile(
    r"\bSources?:|\]\([^()\s]{1,500}\)"
    r"|(?i:\b(?:pages?|pp?\.|lines?|slides?|passages?|rows?|steps?) \d{1,6}(?:[-–]\d{1,6})?\b)"
)
_SEARCHING = r"(?:search(?:e[sd]|ing)?|look(?:ed|ing)) (?:\w+ ){0,3}for|I (?:also )?(?:searched|tried)"
_ABOUT_WHAT_WAS_ASKED = re.compile(rf"\b(?:{_SEARCHING}|you asked|your question)\b", re.I)
_ABOUT_WHAT_IS_MISSING = re.compile(
    r"\b(?:(?:do|does|did)(?: not|n['’]t) (?:\w+ly )?(?:say|state|mention|specify|give|list|show)"
    r"|not (?:stated|mentioned|specified)|no (?:mention|information)|could(?: not|n['’]t) find)\b",
    re.I,
)
_ABOUT_WHAT_WAS_SOUGHT = re.compile(rf"\b(?:{_SEARCHING})\b|{_ABOUT_WHAT_IS_MISSING.pattern}", re.I)
_TURN = re.compile(r"\bbut\b(?!.{0,40}\bnot?\b)|[;:] ")
_TO_THE_LAST_JOINT = re.compile(r".*(?=, | (?:and|but|(?:al)?though) )", re.S)
_TEXTS = r"(?:\w+ )?(?:passage|document|result|file)s?\b"
_FINDS_NOTHING = re.compile(
    rf"\W*the {_TEXTS}(?: \w+)? do(?:es)?(?: not|n['’]t) (?:\w+ly )?"
    r"(?:say|state|mention|specify|provide|contain|give|indicate)\b"
    rf"|[^,;.\d]*\bnot (?:\w+ly )?(?:stated|mentioned|specified|provided|given|found) in the {_TEXTS}"
    r"|\W*(?:(?:there is )?no (?:information|mention)|I (?:could|can) ?(?:not|n?['’]t) find)\b",
    re.I,
)


def finds_nothing(answer: str) -> bool:
    """Whether a model declines, in its own words. "The document does not allow pets" is an answer."""
    return _FINDS_NOTHING.match(answer) is not None


def what_is_asserted(words: str) -> str:
    """Without the clauses that tell what was sought or is missing, which need be in no passage."""
    if not _ABOUT_WHAT_WAS_SOUGHT.search(words):
        return words
    kept = []
    for stretch in _TURN.split(words):
        if not (sought := _ABOUT_WHAT_WAS_SOUGHT.search(stretch)):
            kept.append(stretch)
        elif before := _TO_THE_LAST_JOINT.match(stretch[: sought.start()]):
            kept.append(before[0])
    return "; ".join(kept)


@dataclass(frozen=True)
class Claim:
    text: str
    numbers: tuple[int, ...]
    quotes: tuple[str, ...]
    parts: tuple[tuple[str, tuple[int, ...]], ...]
    """Its words, less code and citations, in stretches that each have their own numbers."""
    end: int = field(compare=False)

    @cached_property
    def prose(self) -> str:
        return " ".join(words for words, _ in self.parts)

    @cached_property
    def is_about_what_was_asked(self) -> bool:
        return _ABOUT_WHAT_WAS_ASKED.search(self.text) is not None

    @cached_property
    def is_about_what_is_missing(self) -> bool:
        return _ABOUT_WHAT_IS_MISSING.search(self.text) is not None


def claims_in(answer: str, shown: Mapping[int, Source]) -> Iterator[Claim]:
    # Masks keep every offset. Code and quotations may hold brackets and full stops of their own.
    masked = dates_masked(answer)
    unsaid = [found.span() for pattern in (_CODE, _LIST_NUMBER) for found in pattern.finditer(masked)]
    copied = list(copied_marks(answer, shown))
    prose, masked = blanked(answer, [*unsaid, *copied]), blanked(blanked(masked, copied, "*"), unsaid, "X")
    spans = [
        _without_citations(masked, *found.span(found.lastindex or 0)) for found in _QUOTATION.finditer(masked)
    ]
    masked = blanked(masked, ((start, end - 1) for start, end in spans), "X")
    for joint in (_BEFORE_A_QUOTATION, _BEFORE_A_LINE_OF_CITATIONS):
        masked = joint.sub(lambda found: "X" * len(found[0]), masked)
    starts = [first for first, _ in spans]
    start = 0
    for end in sentence_ends(masked, footnote=CITATION.pattern):
        within = spans[bisect_left(starts, start) : bisect_left(starts, end)]
        quotes = tuple(answer[first:last].strip() for first, last in within)
        parts = _parts(prose[start:end], masked[start:end])
        yield Claim(answer[start:end], _numbers(masked[start:end]), quotes, parts, end)
        start = end


def _parts(prose: str, masked: str) -> tuple[tuple[str, tuple[int, ...]], ...]:
    """Only in a sentence that ends with a citation is it clear that each is for the words before it."""
    runs = list(CITATIONS.finditer(masked))
    starts = [0, *(run.end() for run in runs)]
    parts = [(prose[start : run.start()], _numbers(run[0])) for start, run in zip(starts, runs, strict=False)]
    if (
        not runs
        or re.search(r"\w", masked[starts[-1] :])
        or any(len(words.split()) < 3 for words, _ in parts)
    ):
        parts = [(prose, _numbers(masked))]
    return tuple(
        (_NO_PART_OF_THE_CLAIM.sub(" ", without_marks(words)).strip(), numbers) for words, numbers in parts
    )


def _numbers(text: str) -> tuple[int, ...]:
    return tuple(dict.fromkeys(number for _, _, cited in citations_in(text) for number in cited))


def _without_citations(text: str, start: int, end: int) -> tuple[int, int]:
    """Some models close the quotation after its number."""
    found = _CITATIONS_AT_THE_END.search(text, start + 1, end)
    return start, found.start() if found else end

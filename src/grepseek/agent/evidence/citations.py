"""Checking an answer's citations against the passages that the model was shown.

A citation is sound if its passage was shown and holds what the sentence quotes. Whether the passage
supports the claim is left to the reader, who is given its most relevant part.
"""

import re
from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import groupby, pairwise

from grepseek.agent.trajectory import Fault, Source
from grepseek.text import UNSPACED, excerpt, fold, sentence_ends

_NUMBERS = r"\d{1,6}(?: ?[-–] ?\d{1,6})?"
_CITATION = re.compile(
    rf"[\[【](?:\^|(?i:sources?|passages?) )?({_NUMBERS}(?:[,;，] ?{_NUMBERS})*)"
    r"(?:(?:†|, (?:pp?\.|pages?|lines?) ?)[^\]】\n]{0,40})?[\]】]"
)
_CITATIONS_AT_THE_END = re.compile(rf"(?: ?{_CITATION.pattern}){{1,20}}[.,]?$")
_CODE = re.compile(r"```.*?```|`[^`\n]+`", re.S)
_QUOTATION = re.compile(
    r'(?<![A-Za-z\d"])"([^"\n]{1,2000})"|“([^“”]{1,2000})”|„([^“”\n]{1,2000})[“”]|«([^«»]{1,2000})»'
    r"|「([^「」\n]{1,2000})」|(?<!\w)‘([^‘\n]{1,2000}?)’(?!\w)"
    r'|^> (?!["“])((?:(?!\[\d)[^\n]){1,2000})',
    re.M,
)
_BEFORE_A_QUOTATION = re.compile(r':\n{1,2}(?=[>"“])')
_ABOUT_WHAT_WAS_ASKED = re.compile(
    r"\b(?:(?:search(?:e[sd]|ing)?|look(?:ed|ing)) (?:\w+ ){0,3}for|I (?:also )?(?:searched|tried)"
    r"|you asked|your question)\b",
    re.I,
)
_OMISSION = re.compile(r"\.\.\.|…|\[sic\]")
_LINK_TARGET = re.compile(r"(?<=\])\([^()\s]{1,500}\)")
_MINUS = re.compile(r"(?<![\w\-−])[-−](?=\d)")
_THOUSANDS = re.compile(r",(?=\d{3}(?!\d))")
_WORD = re.compile(rf"[{UNSPACED}$€£¥%]|[^\W_{UNSPACED}]+(?:[.,]\d+)*")
_LONGEST_RANGE = 100
_FEWEST_WORDS_UNCITED = 4
"""Fewer words in quotation marks, with no citation, are taken for a term."""
_EXCERPT_WORDS = 60
_EXCERPT_CHARACTERS = 600


@dataclass(frozen=True, slots=True)
class _Claim:
    text: str
    numbers: tuple[int, ...]
    quotes: tuple[str, ...]


def check_citations(
    answer: str, shown: Mapping[int, Source], asked: Sequence[str] = ()
) -> tuple[list[Source], list[Fault]]:
    """The passages that are soundly cited, by number, and each citation that is not.

    `asked` holds the question and the searches, which an answer may quote with no citation.
    """
    claimed: dict[int, str] = {}
    faults: list[Fault] = []
    question = " ".join(asked[:1])
    claims = list(dict.fromkeys(_claims(answer)))
    # An answer that shows no source, such as that the documents do not say, may list its searches anyhow.
    everything = [*_texts(shown, list(shown)), *(asked[:1] if any(c.numbers for c in claims) else asked)]
    for claim in claims:
        if _ABOUT_WHAT_WAS_ASKED.search(claim.text):
            claim = replace(claim, quotes=tuple(each for each in claim.quotes if not _quotes(each, asked)))
        known = [number for number in claim.numbers if number in shown]
        found = [
            _fault([number], None, "names a passage that was never shown")
            for number in claim.numbers
            if number not in shown
        ]
        misquoted = [quote for quote in claim.quotes if known and not _quotes(quote, _texts(shown, known))]
        found += [_fault(known, quote, f'does not hold the quotation "{quote}"') for quote in misquoted]
        if not claim.numbers:
            long = [quote for quote in claim.quotes if len(quote.split()) >= _FEWEST_WORDS_UNCITED]
            unseen = [quote for quote in long if not _quotes(quote, everything)]
            found += [_fault([], quote, f'No passage holds the quotation "{quote}"') for quote in unseen]
        faults += [fault for fault in found if fault not in faults]
        for number in [] if misquoted else known:
            claimed[number] = f"{claimed.get(number, question)} {claim.text}"
    sources = [
        {**shown[number], "text": _excerpt(shown[number]["text"], claimed[number])}
        for number in sorted(claimed)
    ]
    return sources, faults


def citations_in(text: str) -> Iterator[tuple[int, int, list[int]]]:
    """The start and end of each citation, and the numbers in it."""
    for found in _CITATION.finditer(text):
        yield *found.span(), list(_expand(found[1]))


def _fault(numbers: list[int], quote: str | None, what: str) -> Fault:
    cited = "".join(f"[{number}]" for number in numbers)
    return {"numbers": numbers, "quote": quote, "problem": f"{cited} {what}.".strip()}


def _claims(answer: str) -> Iterator[_Claim]:
    # Masks keep every offset. Code and quotations may hold brackets and full stops of their own.
    masked = _CODE.sub(lambda code: "X" * len(code[0]), answer)
    spans = [
        _without_citations(masked, *found.span(found.lastindex or 0)) for found in _QUOTATION.finditer(masked)
    ]
    letters = list(masked)
    for start, end in spans:
        letters[start : end - 1] = "X" * (end - 1 - start)
    masked = "".join(letters)
    masked = _BEFORE_A_QUOTATION.sub(lambda found: "X" * len(found[0]), masked)
    starts = [first for first, _ in spans]
    start = 0
    for end in sentence_ends(masked, footnote=_CITATION.pattern):
        numbers = [number for _, _, cited in citations_in(masked[start:end]) for number in cited]
        within = spans[bisect_left(starts, start) : bisect_left(starts, end)]
        quotes = tuple(answer[first:last].strip() for first, last in within)
        yield _Claim(answer[start:end], tuple(dict.fromkeys(numbers)), quotes)
        start = end


def _without_citations(text: str, start: int, end: int) -> tuple[int, int]:
    """Some models close the quotation after its number."""
    found = _CITATIONS_AT_THE_END.search(text, start + 1, end)
    return start, found.start() if found else end


def _expand(numbers: str) -> Iterator[int]:
    for part in re.split("[,;，]", numbers):
        ends = [int(digits) for digits in re.findall(r"\d+", part)]
        yield from range(ends[0], ends[-1] + 1) if 0 <= ends[-1] - ends[0] <= _LONGEST_RANGE else ends


def _texts(shown: Mapping[int, Source], numbers: list[int]) -> list[str]:
    """Each passage alone, and those of one file as one: a quotation may run over its lines."""
    passages = [shown[number] for number in sorted(numbers)]
    runs = groupby(passages, key=lambda passage: passage.get("file"))
    whole = [" ".join(passage["text"] for passage in run) for _, run in runs]
    return [*whole, *(f"{each['title']} {each['text']} {each.get('file', '')}" for each in passages)]


def _quotes(quote: str, texts: Sequence[str]) -> bool:
    """Whether one text has the quotation's words in their order, but for what it marks as left out."""
    # As in "[T]he", where the quotation changes a letter's case.
    plain = re.sub(r"\[(\w)\](?=\w)", r"\1", _LINK_TARGET.sub("", quote))
    parts = [words for part in _OMISSION.split(plain) if (words := _words(part))]
    for text in texts:
        words, at = f" {_words(text)} ", 0
        for part in parts:
            if (at := words.find(f" {part} ", at)) < 0:
                break
            at += len(part) + 1
        else:
            return True
    return False


@lru_cache(maxsize=1024)
def _words(text: str) -> str:
    """Without case, accents or markup. A number stays one word, so 5 is not in 1.5 or -5."""
    text = _MINUS.sub("0m", _LINK_TARGET.sub("", text).replace("\\.", "."))
    return " ".join(_WORD.findall(_THOUSANDS.sub("", fold(text))))


def _excerpt(text: str, claim: str) -> str:
    """The stretch of the passage that has the most of the claim's words, and of its pairs of words."""
    words = text.split()
    claimed = _words(_CITATION.sub(" ", claim)).split()
    wanted = {*claimed, *map(" ".join, pairwise(claimed))}
    plain = [_words(word) for word in words]
    hits = [
        wanted.intersection([*word.split(), f"{before} {word}"]) for before, word in pairwise(["", *plain])
    ]

    def weight(start: int) -> int:
        # Long words and figures say the most.
        found: set[str] = set().union(*hits[start : start + _EXCERPT_WORDS])
        return sum(8 if word[0].isdigit() else len(word) for word in found)

    weights = [weight(start) for start in range(max(1, len(words) - _EXCERPT_WORDS + 1))]
    first = last = weights.index(max(weights))
    while last + 1 < len(weights) and weights[last + 1] == weights[first]:
        last += 1
    start = first and (first + last) // 2
    before, through = (len(" ".join(words[:count])) for count in (start, start + _EXCERPT_WORDS))
    return excerpt(" ".join(words), before, min(through, before + _EXCERPT_CHARACTERS))

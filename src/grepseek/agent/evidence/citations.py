"""Checking an answer's citations against the passages that the model was shown.

A citation is sound if its passage was shown, holds what the sentence quotes, gives its figures, dates and
names, and does not plainly say the opposite. That is no proof that the passage supports the claim, so the
reader is given its most relevant part.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby, pairwise

from grepseek.agent.evidence.claims import Claim, claims_in, what_is_asserted
from grepseek.agent.evidence.clauses import content_words, standing, struck_out
from grepseek.agent.evidence.flaws import Flaw, flaws_in
from grepseek.agent.evidence.grounds import Grounds
from grepseek.agent.evidence.marks import written
from grepseek.agent.evidence.quotations import drops_a_negation, is_quoted, plain_words
from grepseek.agent.trajectory import Fault, Source, declines
from grepseek.text import Figure, excerpt

_ABOUT_WHAT_IS_STRUCK = re.compile(
    r"~~|\b(?:struck|strike\w*|crossed|deleted|replaced|original\w*|previous\w*|former\w*|changed|amended)\b",
    re.I,
)
_FEWEST_WORDS_UNCITED = 4
"""Fewer words in quotation marks, with no citation, are taken for a term."""
_EXCERPT_WORDS = 60
_EXCERPT_CHARACTERS = 600
_LONGEST_REMINDER = 160


def check_citations(
    answer: str, shown: Mapping[int, Source], asked: Sequence[str] = ()
) -> tuple[list[Source], list[Fault]]:
    """The passages that are soundly cited, by number, and each citation that is not.

    `asked` holds the question and the searches, which an answer may quote with no citation.
    """
    claims = list(dict.fromkeys(claims_in(answer, shown)))
    check = Check(shown, asked, [number for claim in claims for number in claim.numbers], declines(answer))
    claimed: dict[int, list[str]] = {}
    faults: dict[str, Fault] = {}
    for claim in claims:
        found = list(check.faults(claim))
        faults |= {each["problem"]: each for each in found}
        for number in set(claim.numbers).difference(*(each["numbers"] for each in found)):
            claimed.setdefault(number, list(asked[:1])).append(claim.text)
    sources = [
        {**shown[number], "text": _excerpt(shown[number]["text"], " ".join(claimed[number]))}
        for number in sorted(claimed)
    ]
    return sources, list(faults.values())


def fault(numbers: Sequence[int], what: str, quote: str | None = None) -> Fault:
    return {"numbers": list(numbers), "quote": quote, "problem": f"{written(numbers)} {what}.".strip()}


class Check:
    """The check of one answer, whose claims are given to it in order. `cited` are all of its numbers."""

    def __init__(
        self, shown: Mapping[int, Source], asked: Sequence[str], cited: Sequence[int], declines: bool = False
    ) -> None:
        self._declines = declines
        """No reader is then told that the answer cites nothing, so any figure in it must be checked."""
        self._shown, self._asked, self._has_citations = shown, asked, bool(cited)
        self._cited = tuple(sorted(shown.keys() & cited))
        self._sound: list[Figure] = []
        self._made: dict[tuple[tuple[int, ...], bool], Grounds] = {}

    def faults(self, claim: Claim) -> Iterator[Fault]:
        for number in claim.numbers:
            if number not in self._shown:
                yield fault([number], "names a passage that was never shown")
        with_struck = _ABOUT_WHAT_IS_STRUCK.search(claim.text) is not None
        misquoted = list(self._misquotations(claim, with_struck))
        yield from misquoted
        if misquoted:
            return
        for part, numbers in claim.parts:
            words = what_is_asserted(part)
            if known := tuple(number for number in numbers if number in self._shown):
                yield from self._of_cited_words(words, known, with_struck)
            elif not numbers and (self._cited or self._declines):
                grounds = self._grounds(self._cited or tuple(self._shown), with_struck)
                for flaw in flaws_in(words, grounds, grounds, self._sound):
                    if flaw.kind == "figure":
                        yield fault([], f'"{flaw.claimed}" has no citation, and no cited passage gives it')

    def _grounds(self, numbers: tuple[int, ...], with_struck: bool) -> Grounds:
        if (numbers, with_struck) not in self._made:
            passages, question = map(self._shown.__getitem__, numbers), " ".join(self._asked[:1])
            self._made[numbers, with_struck] = Grounds(passages, question, with_struck=with_struck)
        return self._made[numbers, with_struck]

    def _misquotations(self, claim: Claim, with_struck: bool) -> Iterator[Fault]:
        known = [number for number in claim.numbers if number in self._shown]
        if not claim.quotes or (claim.numbers and not known):
            return
        whole = _texts(self._shown, known or list(self._shown))
        if not known:
            # An answer that shows no source, such as that the documents do not say, may list its searches.
            whole += self._asked[:1] if self._has_citations else self._asked
        texts = whole if with_struck else list(map(standing, whole))
        for quote in claim.quotes:
            is_a_term = not known and len(quote.split()) < _FEWEST_WORDS_UNCITED
            if is_a_term or (claim.is_about_what_was_asked and is_quoted(quote, self._asked)):
                continue
            if is_quoted(quote, texts):
                if drops_a_negation(quote, texts):
                    what = f'has a negation that the quotation "{quote}" leaves out'
                    yield fault(known, what if known else f"A passage {what}", quote)
            elif is_quoted(quote, whole):
                what = f'has the quotation "{quote}" only in text that is struck out'
                yield fault(known, what if known else f"A passage {what}", quote)
            elif known:
                yield fault(known, f'does not hold the quotation "{quote}"', quote)
            else:
                yield fault([], f'No passage holds the quotation "{quote}"', quote)

    def _of_cited_words(self, words: str, numbers: tuple[int, ...], with_struck: bool) -> Iterator[Fault]:
        grounds = self._grounds(numbers, with_struck)
        flaws = list(flaws_in(words, grounds, self._grounds(self._cited, with_struck), self._sound))
        struck = "" if with_struck else "\n".join(struck_out(each["text"]) for each in grounds.passages)
        lacking = flaws
        if struck:
            everything = self._grounds(numbers, True)
            lacking = list(flaws_in(words, everything, everything, []))
            said = content_words(words)
            if not flaws and said <= content_words(struck) and 2 * len(said - grounds.words) >= len(said) > 0:
                yield fault(numbers, "says that only in text that is struck out")
        for flaw in flaws:
            if flaw in lacking or flaw.given:
                yield fault(numbers, _in_words(flaw))
            else:
                yield fault(numbers, f'has "{flaw.claimed}" only in text that is struck out')


def _in_words(flaw: Flaw) -> str:
    given = excerpt(" ".join(flaw.given.split()).strip(" .,;"), 0, _LONGEST_REMINDER)
    if flaw.kind == "reversal":
        return f'seems to say the opposite: "{given}"'
    if flaw.kind == "mix-up":
        where = f'something else: "{given}"' if given else "another row or column"
        return f'seems to give "{flaw.claimed}" for {where}'
    return f'does not {"give" if flaw.kind == "figure" else "mention"} "{flaw.claimed}"'


def _texts(shown: Mapping[int, Source], numbers: list[int]) -> list[str]:
    """Each passage alone, and those of one file as one: a quotation may run over its lines."""
    passages = [shown[number] for number in sorted(numbers)]
    runs = groupby(passages, key=lambda passage: passage.get("file"))
    whole = [" ".join(passage["text"] for passage in run) for _, run in runs]
    return [*whole, *(f"{each['title']} {each['text']} {each.get('file', '')}" for each in passages)]


def _excerpt(text: str, claim: str) -> str:
    """The stretch of the passage that has the most of the claim's words, and of its pairs of words."""
    words = text.split()
    claimed = plain_words(claim).split()
    wanted = {*claimed, *map(" ".join, pairwise(claimed))}
    plain = [plain_words(word) for word in words]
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

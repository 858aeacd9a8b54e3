"""Whether another document gives a different answer, as a later mail does to the rent in a lease."""

from dataclasses import replace

from grepseek.agent.checking.confidence import LEAST_CONFIDENCE
from grepseek.agent.checking.reading import Span, likeness
from grepseek.agent.checking.signs import Contest
from grepseek.agent.checking.verdict import reads_as_yes
from grepseek.agent.checking.weighing import Weighed, best_first
from grepseek.agent.evidence.grounds import Grounds
from grepseek.agent.evidence.same_figures import is_same
from grepseek.text import Amount, Figure, Quantity

_LIKELY = 0.5
_LEAST_RELEVANCE, _MOST_RELEVANCE_BEHIND = 1.0, 3.0
_LEAST_LIKENESS_OF_SENTENCES = 0.6


def disagreeing_with(best: Span, contest: Contest) -> Span | None:
    """The other document's answer, if each of the two would be likely without the other."""
    if not (file := best.reading.passage.file):
        return None
    agreeing = {file}
    for rival, confidence in _without(file, contest):
        if not _contradicts(rival, best, contest):
            agreeing.add(rival.reading.passage.file)
        if rival.reading.passage.file in agreeing:
            continue
        is_relevant = contest.relevance(rival.in_context) >= _LEAST_RELEVANCE
        is_likely = confidence >= _LIKELY or _is_as_fitting(rival, best, contest)
        if confidence >= LEAST_CONFIDENCE or (is_relevant and is_likely):
            return rival if _without(rival.reading.passage.file, contest)[0].confidence >= _LIKELY else None
    return None


def _without(file: str, contest: Contest) -> list[Weighed]:
    kept = [reading for reading in contest.readings if reading.passage.file != file]
    readings = {reading: replace(reading, rank=rank) for rank, reading in enumerate(kept)}
    spans = [
        span._replace(reading=readings[span.reading]) for span in contest.spans if span.reading in readings
    ]
    return best_first(replace(contest, readings=list(readings.values()), spans=spans))


def _is_as_fitting(rival: Span, best: Span, contest: Contest) -> bool:
    """The reader does not take "will rise to £21" for what is charged, but it is a sum of that very thing."""
    theirs, ours = (contest.question.words_in(span.in_context) for span in (rival, best))
    behind = contest.relevance(best.in_context) - contest.relevance(rival.in_context)
    units = [
        {each.unit for each in _quantities(span) if each.unit and each.unit.is_money}
        for span in (rival, best)
    ]
    return bool(units[0] & units[1]) and theirs >= ours and behind <= _MOST_RELEVANCE_BEHIND


def _contradicts(one: Span, other: Span, contest: Contest) -> bool:
    question = contest.question
    if question.is_yes_or_no:
        is_alike = likeness(one.words, other.words) >= _LEAST_LIKENESS_OF_SENTENCES
        return is_alike and reads_as_yes(one.text) != reads_as_yes(other.text)
    if question.kind == "reason":
        return False  # Two explanations may differ in every word, and both be true.
    figures = [list(span.figures()) for span in (one, other)]
    if all(figures):
        return not _may_be_equal(figures[0][0], figures[1][0])
    fewer, more = sorted((set(span.words) for span in (one, other)), key=len)
    return not fewer <= more and bool(question.kind)


def _may_be_equal(one: Figure, other: Figure) -> bool:
    """Of two kinds, such as a date and a time, neither rules out the other."""
    alone = Grounds([], "")
    return type(one) is not type(other) or is_same(one, other, alone) or is_same(other, one, alone)


def _quantities(span: Span) -> list[Quantity]:
    return [each.readings[0] for each in span.figures() if isinstance(each, Amount)]

"""Has the passages read, and puts the candidates for the answer in order."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from grepseek.agent.checking.candidates import candidates_for
from grepseek.agent.checking.confidence import confidence
from grepseek.agent.checking.proposal import Proposal
from grepseek.agent.checking.question import AskedQuestion
from grepseek.agent.checking.reading import Reading, Span, likeness, text_to_read
from grepseek.agent.checking.signs import Contest
from grepseek.agent.checking.verdict import reads_as_yes
from grepseek.runtime import load_cross_encoder, load_reader
from grepseek.text import Passage

_RERANKER_TOKENS = 192
_LEAST_CONFIDENCE_OF_A_RIVAL = 0.5
_LEAST_RELEVANCE_OF_A_RIVAL = 1.0
_LEAST_LIKENESS_OF_SENTENCES = 0.6


class Weighed(NamedTuple):
    span: Span
    confidence: float


def contest_of(question: AskedQuestion, passages: Sequence[Passage], proposal: Proposal) -> Contest:
    """Raises `EncoderUnavailable`."""
    read = load_reader().read(question.text, list(map(text_to_read, passages)))
    readings = [Reading(passage, rank, read[rank]) for rank, passage in enumerate(passages)]
    spans = candidates_for(question, readings, proposal.words)
    texts = list(dict.fromkeys(text for span in spans for text in (span.in_context, span.reading.labelled)))
    scores = load_cross_encoder().score(question.text, texts, tokens=_RERANKER_TOKENS)
    return Contest(question, readings, spans, proposal, dict(zip(texts, scores, strict=True)).__getitem__)


def best_first(contest: Contest) -> list[Weighed]:
    weighed = map(Weighed, contest.spans, map(confidence, contest.signs()))
    return sorted(weighed, key=lambda each: -each.confidence)


def disagreeing_with(best: Span, contest: Contest) -> Span | None:
    """Another document's answer, if each of the two would be likely without the other."""
    if not (file := best.reading.passage.file):
        return None
    rival = _best_without(file, contest)
    if not rival or contest.relevance(rival.in_context) < _LEAST_RELEVANCE_OF_A_RIVAL:
        return None
    is_contested = _contradicts(rival, best, contest.question)
    return rival if is_contested and _best_without(rival.reading.passage.file, contest) else None


def _best_without(file: str, contest: Contest) -> Span | None:
    kept = [reading for reading in contest.readings if reading.passage.file != file]
    readings = {reading: replace(reading, rank=rank) for rank, reading in enumerate(kept)}
    spans = [
        span._replace(reading=readings[span.reading]) for span in contest.spans if span.reading in readings
    ]
    weighed = best_first(replace(contest, readings=list(readings.values()), spans=spans))
    return weighed[0].span if weighed and weighed[0].confidence >= _LEAST_CONFIDENCE_OF_A_RIVAL else None


def _contradicts(one: Span, other: Span, question: AskedQuestion) -> bool:
    """Two explanations may differ in every word, and both be true."""
    if question.is_yes_or_no:
        is_alike = likeness(one.words, other.words) >= _LEAST_LIKENESS_OF_SENTENCES
        return is_alike and reads_as_yes(one.text) != reads_as_yes(other.text)
    if question.kind == "reason" or not (question.kind or all(any(span.figures()) for span in (one, other))):
        return False
    fewer, more = sorted((set(_without_zero_cents(span.words)) for span in (one, other)), key=len)
    return not fewer <= more


def _without_zero_cents(words: Sequence[str]) -> list[str]:
    return [word for word in words if word != "00"]

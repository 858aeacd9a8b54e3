"""Has the passages read, and puts the candidates for the answer in order."""

from collections.abc import Sequence
from typing import NamedTuple

from grepseek.agent.checking.candidates import candidates_for
from grepseek.agent.checking.confidence import confidence
from grepseek.agent.checking.proposal import Proposal
from grepseek.agent.checking.question import AskedQuestion
from grepseek.agent.checking.reading import Reading, Span, text_to_read
from grepseek.agent.checking.signs import Contest
from grepseek.runtime import load_cross_encoder, load_reader
from grepseek.text import Passage

_RERANKER_TOKENS = 192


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


def best_first(contest: Contest, shift: float = 0.0) -> list[Weighed]:
    weighed = map(Weighed, contest.spans, (confidence(signs, shift) for signs in contest.signs()))
    return sorted(weighed, key=lambda each: -each.confidence)

"""How a checked question ends: with an answer, not sure, or with nothing found."""

import logging
import threading
from collections.abc import Sequence
from dataclasses import replace
from functools import cache

from grepseek.agent.checking.passages import articles_named, passages_found
from grepseek.agent.checking.proposal import Proposal
from grepseek.agent.checking.question import AskedQuestion
from grepseek.agent.checking.reading import Span
from grepseek.agent.checking.signs import Contest
from grepseek.agent.checking.verdict import reads_as_yes, sure_verdict
from grepseek.agent.checking.weighing import Weighed, best_first, contest_of, disagreeing_with
from grepseek.agent.evidence.sources import source_around
from grepseek.agent.trajectory import Source, StopReason, Trajectory, with_verdict
from grepseek.base import check_cancelled
from grepseek.models import Settings
from grepseek.runtime import EncoderUnavailable
from grepseek.search import LONGEST_QUESTION, OpenCorpus
from grepseek.text import is_english

LEAST_CONFIDENCE = 0.67
"""It was chosen on the questions that the confidence was fitted to."""
_WORTH_MARKING = 0.04
_CLOSEST = 3

_UNSURE = "Not sure. The likeliest words are marked in the closest passages."
_DISAGREE = "Not sure. Two documents seem to give different answers, which are marked."
_NOT_ENGLISH = "Not sure. Answers can be read only from English, so here are the closest passages."
_NOTHING = "Nothing found. No passage that was read seems to answer this, though other words may find one."
_log = logging.getLogger(__name__)


def checked(
    trajectory: Trajectory, corpus: OpenCorpus, settings: Settings, cancel: threading.Event | None
) -> Trajectory:
    """With an answer that stands in its source word for word, or else with none."""
    question, passages = AskedQuestion(trajectory.question[:LONGEST_QUESTION]), passages_found(trajectory)
    if settings.assist:
        passages += articles_named(question.text, passages, corpus, settings.tool_timeout, cancel)
    proposal = Proposal.of(trajectory.answer, len(trajectory.searches))
    closest = [source_around(each) for each in passages[:_CLOSEST]]
    unanswered = replace(
        trajectory, answer=None, stop_reason=StopReason.NOT_SURE, error=None, sources=None, closest=closest
    )
    # A table or a list of names has too few words to tell by, without the question's.
    readable = [each for each in passages if is_english(f"{question.text[:200]} {each.visible_text}")]
    if passages and passages[0] not in readable:
        return replace(unanswered, doubt=_NOT_ENGLISH, withheld=proposal.words or None)
    try:
        contest = contest_of(question, readable, proposal) if readable else None
    except EncoderUnavailable as cause:
        _warn_once(str(cause))
        return replace(
            unanswered,
            doubt=f"Not sure. No answer could be checked: {cause}.",
            withheld=proposal.words or None,
        )
    check_cancelled(cancel)
    if contest is None or not (weighed := best_first(contest)):
        return replace(unanswered, stop_reason=StopReason.NOT_FOUND, doubt=_NOTHING, confidence=0.0)
    return _decided(unanswered, contest, weighed)


def _decided(unanswered: Trajectory, contest: Contest, weighed: Sequence[Weighed]) -> Trajectory:
    question, says_yes = contest.question, contest.proposal.says_yes
    best, confidence = weighed[0]
    said = guess = " ".join(best.text.split())
    if question.is_yes_or_no:
        guess = with_verdict(said, reads_as_yes(said) if says_yes is None else says_yes)
        if (verdict := sure_verdict(question, said, says_yes)) is not None:
            said = with_verdict(said, verdict)
    unsure = replace(unanswered, withheld=guess, confidence=round(confidence, 4))
    if rival := disagreeing_with(best, contest):
        return replace(unsure, doubt=_DISAGREE, closest=[_marked(best), _marked(rival)])
    if confidence >= LEAST_CONFIDENCE:
        sources = [{key: value for key, value in _marked(best).items() if key != "marked"}]
        return replace(
            unsure, answer=said, stop_reason=StopReason.ANSWER, sources=sources, closest=[], withheld=None
        )
    if confidence < _WORTH_MARKING:
        return replace(unsure, stop_reason=StopReason.NOT_FOUND, doubt=_NOTHING)
    likeliest = {span.reading: span for span, chance in reversed(weighed) if chance >= _WORTH_MARKING}
    readings = sorted(contest.readings, key=lambda reading: reading is not best.reading)[:_CLOSEST]
    closest = [
        _marked(likeliest[each]) if each in likeliest else source_around(each.passage) for each in readings
    ]
    return replace(unsure, doubt=_UNSURE, closest=closest)


def _marked(span: Span) -> Source:
    start, end = span.start - span.reading.text_start, span.end - span.reading.text_start
    return source_around(span.reading.passage, (start, end) if start >= 0 else None)


@cache
def _warn_once(cause: str) -> None:
    """A run's scores would otherwise pass for checked ones."""
    _log.warning("warning: no answer is given while none can be checked: %s", cause)

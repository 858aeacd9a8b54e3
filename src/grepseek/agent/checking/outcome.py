"""How a checked question ends: with an answer, not sure, or with nothing found."""

import re
import threading
from collections.abc import Sequence
from dataclasses import replace

from grepseek.agent.checking.confidence import LEAST_CONFIDENCE, shift_for_folder
from grepseek.agent.checking.disagreement import disagreeing_with
from grepseek.agent.checking.passages import further_passages, passages_found
from grepseek.agent.checking.proposal import Proposal
from grepseek.agent.checking.question import AskedQuestion
from grepseek.agent.checking.reading import Span
from grepseek.agent.checking.signs import Contest
from grepseek.agent.checking.verdict import reads_as_yes, sure_verdict
from grepseek.agent.checking.weighing import Weighed, best_first, contest_of
from grepseek.agent.evidence.sources import source_around
from grepseek.agent.trajectory import Source, StopReason, Trajectory
from grepseek.base import check_cancelled
from grepseek.models import Settings
from grepseek.runtime import EncoderUnavailable
from grepseek.search import LONGEST_QUESTION, Focus, OpenCorpus
from grepseek.text import is_english

_WORTH_MARKING = 0.04
_CLOSEST = 3

_UNSURE = "Not sure. The closest passages may have the answer, and any likely words are marked."
_DISAGREE = "Not sure. Two documents seem to give different answers, which are marked."
_NOT_ENGLISH = "Not sure. Answers can be read only from English, so here are the closest passages."
_NOTHING = "Nothing found. No passage that was read seems to answer this, though other words may find one."


def checked(
    trajectory: Trajectory, corpus: OpenCorpus, settings: Settings, cancel: threading.Event | None
) -> Trajectory:
    """With an answer that stands in its source word for word, or else with none."""
    question = AskedQuestion(Focus.of(trajectory.question[:LONGEST_QUESTION]).question)
    passages = passages_found(trajectory)
    if settings.assist:
        passages += further_passages(question, passages, corpus, settings.tool_timeout, cancel)
    proposal = Proposal.of(trajectory.answer, len(trajectory.searches))
    closest = [source_around(each) for each in passages[:_CLOSEST]]
    unsure = replace(trajectory, answer=None, stop_reason=StopReason.NOT_SURE, sources=None, closest=closest)
    nothing = replace(unsure, stop_reason=StopReason.NOT_FOUND, doubt=_NOTHING, confidence=0.0)
    if not passages:
        return nothing
    readable = [each for each in passages if _is_english(each.visible_text)]
    if passages[0] not in readable or not _is_english(question.text):
        return replace(unsure, doubt=_NOT_ENGLISH, withheld=proposal.words or None, confidence=0.0)
    try:
        contest = contest_of(question, readable, proposal)
    except EncoderUnavailable as cause:
        return replace(unsure, doubt=f"Not sure. No answer could be checked: {cause}.")
    check_cancelled(cancel)
    size = corpus.describe().size if passages[0].file else None
    weighed = best_first(contest, shift_for_folder(size) if size else 0.0)
    return _decided(unsure, contest, weighed) if weighed else nothing


def _is_english(text: str) -> bool:
    """A name such as "Los Angeles" is no sign of a language, and nor is a lone word such as "van"."""
    return is_english(re.sub(r"\b[A-Z]\w*(?: [A-Z]\w*)+", "", text), leeway=1)


def _decided(unsure: Trajectory, contest: Contest, weighed: Sequence[Weighed]) -> Trajectory:
    question, says_yes = contest.question, contest.proposal.says_yes
    best, confidence = weighed[0]
    said = " ".join(best.text.split())
    unsure = replace(unsure, withheld=said, confidence=round(confidence, 4))
    if question.is_yes_or_no:
        verdict = sure_verdict(question, said, says_yes)
        if not question.is_a_choice:
            is_yes = reads_as_yes(said) if says_yes is None else says_yes
            unsure = replace(unsure, verdict="yes" if is_yes else "no")
        said = said if verdict is None else f"{'Yes' if verdict else 'No'}: {said}"
    if rival := disagreeing_with(best, contest):
        closest = [_marked(best), _marked(rival)]
        return replace(unsure, doubt=_DISAGREE, closest=closest, confidence=round(confidence / 2, 4))
    if confidence >= LEAST_CONFIDENCE:
        sources = [{key: value for key, value in _marked(best).items() if key != "marked"}]
        given = replace(unsure, answer=said, stop_reason=StopReason.ANSWER, error=None)
        return replace(given, sources=sources, closest=[], withheld=None)
    if confidence < _WORTH_MARKING:
        return replace(unsure, stop_reason=StopReason.NOT_FOUND, doubt=_NOTHING)
    worthy = (span for span, chance in reversed(weighed) if chance >= _WORTH_MARKING and not span.is_in_title)
    likeliest = {span.reading: span for span in worthy}
    readings = sorted(contest.readings, key=lambda reading: reading is not best.reading)[:_CLOSEST]
    closest = [
        _marked(likeliest[each]) if each in likeliest else source_around(each.passage) for each in readings
    ]
    return replace(unsure, doubt=_UNSURE, closest=closest)


def _marked(span: Span) -> Source:
    start, end = span.start - span.reading.text_start, span.end - span.reading.text_start
    return source_around(span.reading.passage, None if span.is_in_title else (start, end))

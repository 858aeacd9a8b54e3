"""From a question and its labels to a trajectory, with no model."""

from collections.abc import Sequence
from random import Random

from grepseek.agent.wire import render_answer
from grepseek.evaluation.scoring import exact_match
from grepseek.runs.questions import Question
from grepseek.training.coldstart.environment import Environment, Line, take_search
from grepseek.training.coldstart.labels.chain import ChainSearch, bridges_of
from grepseek.training.coldstart.labels.evidence import find_hops
from grepseek.training.coldstart.labels.metadata import Labels
from grepseek.training.coldstart.labels.narration import BriefNarrator, Narrator
from grepseek.training.coldstart.leaks import is_verdict
from grepseek.training.coldstart.outcome import Draft
from grepseek.training.teacher import Trace
from grepseek.training.text import Text


class LabelTutor:
    name = "labels"
    reasoning = "templated"

    def __init__(self, environment: Environment, seed: int) -> None:
        self._environment = environment
        self._seed = seed

    def draft(self, question: Question, trace: Trace, *, recover: bool) -> Draft:
        labels = Labels.of(question)
        hops = find_hops(question, labels, self._environment.searcher)
        wanted = [{"title": hop.passage.title, "fact": hop.fact.text if hop.fact else None} for hop in hops]
        trace.append({"stage": "evidence", "passages": wanted})
        links = ChainSearch(question, labels, hops, self._environment, trace).run(recover=recover)
        found = {hop: line for link in links for hop, line in link.found.items()}
        answer = _answer(question.golden_answers, list(found.values()))

        random = Random(f"wording {self._seed} {question.id}")
        narrator = (
            BriefNarrator(question.question, links)
            if self._environment.settings.brief
            else Narrator(question.question, links, random, compares=labels.compares)
        )
        episode = self._environment.start(question.question)
        for number, link in enumerate(links):
            take_search(episode, narrator.before(number), link.output)
        episode.take_turn(render_answer(narrator.conclusion(answer), answer))
        grounds = [(hop.fact or line.subject).text for hop, line in found.items()] if labels.compares else []
        return Draft(episode.messages, bridges_of(hops), grounds)


def _answer(golds: Sequence[str], lines: Sequence[Line]) -> str:
    """A gold answer that was shown, spelled as it was shown wherever that still scores in full."""
    for line in reversed(lines):
        for gold in golds:
            if not is_verdict(gold) and (span := line.whole.first([Text(gold)])):
                shown = line.whole.spelled(*span)
                whole = '"' not in shown and len(shown) >= len(gold.strip('". '))
                return shown if whole and exact_match(shown, [gold]) else " ".join(gold.split())
    return golds[0]

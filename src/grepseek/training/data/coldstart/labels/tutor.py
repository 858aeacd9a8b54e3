"""From a question and its labels to a trajectory, with no model."""

from random import Random

from grepseek.models import render_answer
from grepseek.runs import Question
from grepseek.training.data.coldstart.labels.brief import BriefChain
from grepseek.training.data.coldstart.labels.chain import ChainSearch, LabelledQuestion
from grepseek.training.data.coldstart.labels.evidence import find_hops
from grepseek.training.data.coldstart.labels.metadata import Labels
from grepseek.training.data.coldstart.labels.narration import Narrator
from grepseek.training.data.coldstart.searches import TutorEnvironment, take_search
from grepseek.training.data.coldstart.verifier import Draft
from grepseek.training.data.outcome import Trace


class LabelTutor:
    name = "labels"
    reasoning = "templated"

    def __init__(self, environment: TutorEnvironment, seed: int) -> None:
        self._environment = environment
        self._seed = seed
        self.declines = environment.settings.brief

    def draft(self, question: Question, trace: Trace, *, recover: bool) -> Draft:
        labels = Labels.of(question)
        hops = [] if question.is_unanswerable else find_hops(question, labels, self._environment.searcher)
        wanted = [{"title": hop.passage.title, "fact": hop.fact.text if hop.fact else None} for hop in hops]
        trace.append({"stage": "evidence", "passages": wanted})
        task = LabelledQuestion(question, labels, hops, self._environment, trace)
        if self._environment.settings.brief:
            return BriefChain(task).draft()
        links = ChainSearch(task).run(recover=recover)
        found = {hop: line for link in links for hop, line in link.found.items()}
        answer = task.answer(found)

        random = Random(f"wording {self._seed} {question.id}")
        narrator = Narrator(question.question, links, random, compares=labels.compares)
        episode = self._environment.start(question.question)
        for number, link in enumerate(links):
            take_search(episode, narrator.before(number), link.output)
        episode.take_turn(render_answer(narrator.conclusion(answer), answer))
        return task.draft(episode.messages, found)

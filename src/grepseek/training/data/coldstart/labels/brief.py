"""Trajectories for a tiny model: search in plain words, then answer, search on or decline.

Each choice follows from what has been read, and has one wording. A tiny model cannot learn a choice that
was made with hindsight, and would spend itself on learning one that was made at random.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from grepseek.agent import NOT_FOUND, not_in, telling_words
from grepseek.models import render_answer
from grepseek.runs import Question
from grepseek.training.data.coldstart.labels.candidates import PhraseKind, anchors
from grepseek.training.data.coldstart.labels.chain import bridges_of
from grepseek.training.data.coldstart.labels.evidence import Hop, answer_as_shown
from grepseek.training.data.coldstart.labels.metadata import Labels
from grepseek.training.data.coldstart.searches import ShownLine, ShownOutput, TutorEnvironment, take_search
from grepseek.training.data.coldstart.verifier import Draft
from grepseek.training.data.lookups import PhraseSearch
from grepseek.training.data.outcome import Dropped, DropReason, Trace
from grepseek.training.data.worded_text import WordedText

_MOST_SEARCHES_TO_DECLINE = 2
_LONGEST_REPEATED_ANSWER = 8
"""Words. A longer answer is a quotation, and is written only once."""
_NEEDS_ESCAPING = re.compile(r'["$`\\]')


class _PlannedSearch(NamedTuple):
    plan: str
    command: str


class BriefChain:
    """`hops` is empty for a question that the corpus cannot answer."""

    def __init__(
        self,
        question: Question,
        labels: Labels,
        hops: Sequence[Hop],
        environment: TutorEnvironment,
        trace: Trace,
    ) -> None:
        self._question = question
        self._asked = WordedText(" ".join(question.question.split()).rstrip("?"))
        self._golds = [WordedText(gold) for gold in question.golden_answers]
        self._labels = labels
        self._hops = hops
        self._environment = environment
        self._trace = trace
        self._outputs: list[ShownOutput] = []

    def draft(self) -> Draft:
        episode = self._environment.start(self._question.question)
        # It stands after the passages, where a pretrained model is used to finding the question.
        again = f"{self._asked.text}?"
        first = self._run(_find(self._asked.text, self._environment.head))
        take_search(episode, "Search.", first)
        self._outputs.append(first)
        most = self._environment.settings.max_turns - 1
        while not self._can_answer() and len(self._outputs) < (
            most if self._hops else min(most, _MOST_SEARCHES_TO_DECLINE)
        ):
            plan, output = self._next()
            take_search(episode, f"{again} {plan}", output)
            self._outputs.append(output)
        if not self._hops:
            episode.take_turn(render_answer(f"{again} Not found.", f"{NOT_FOUND}."))
            return Draft(episode.messages)
        found = self._found(self._outputs)
        if not self._can_answer():
            title = next((hop for hop in self._hops if hop not in found), self._hops[0]).passage.title
            raise Dropped(DropReason.NO_COMMAND, f"no search made of known words shows the passage {title!r}")
        answer = answer_as_shown(self._question.golden_answers, list(found.values()))
        is_short = len(answer.split()) <= _LONGEST_REPEATED_ANSWER
        episode.take_turn(render_answer(f"{again} {f'Answer: {answer}' if is_short else 'Quote.'}", answer))
        grounds = [(hop.fact or line.subject).text for hop, line in found.items()]
        return Draft(episode.messages, bridges_of(self._hops), grounds if self._labels.compares else [])

    def _next(self) -> tuple[str, ShownOutput]:
        known = len(self._found(self._outputs))
        for search in self._leads():
            output = self._run(search.command)
            if len(self._found([*self._outputs, output])) > known:
                return search.plan, output
        search = self._without_a_lead()
        return search.plan, self._run(search.command)

    def _leads(self) -> Iterator[_PlannedSearch]:
        """Names, in the question or in a supporting passage that was read, of those that were not."""
        found = self._found(self._outputs)
        read = [line.whole for line in found.values()]
        facts = [hop.fact for hop in found if hop.bridge and hop.fact]
        for hop in self._hops if found else ():
            if hop not in found:
                named = anchors(hop.passage, self._asked, read, facts)
                yield from (_look_up(anchor.text) for anchor in named if anchor.kind <= PhraseKind.BRIDGE)

    def _without_a_lead(self) -> _PlannedSearch:
        """A name in the question that nothing has shown, or else the next best passage."""
        words = telling_words(self._asked.text)
        unseen = set(not_in("\n".join(output.payload.stdout for output in self._outputs), words))
        names = [self._asked.spelled(*span) for span in self._asked.names() if span != (0, 1)]
        tried = {output.command for output in self._outputs}
        for name in sorted(names, key=len, reverse=True):
            if unseen.intersection(telling_words(name)) and _look_up(name).command not in tried:
                return _look_up(name)
        return _PlannedSearch("Search again.", _find(" ".join(words) or self._asked.text, 1))

    def _found(self, outputs: Sequence[ShownOutput]) -> dict[Hop, ShownLine]:
        lines = [line for output in outputs for line in output.lines]
        shown = ((hop, hop.shown_in(lines) or _same_fact(hop, lines)) for hop in self._hops)
        return {hop: line for hop, line in shown if line}

    def _can_answer(self) -> bool:
        found = self._found(self._outputs)
        if self._labels.is_stepwise or self._labels.compares:
            return bool(found) and len(found) == len(self._hops)
        return any(line.whole.first(self._golds) for line in found.values())

    def _run(self, command: str) -> ShownOutput:
        output = self._environment.search(command, self._question.question, self._outputs)
        titles = [line.title for line in output.lines]
        self._trace.append({"stage": "search", "command": command, "titles": titles})
        return output


def _same_fact(hop: Hop, lines: Sequence[ShownLine]) -> ShownLine | None:
    """Another passage of the same article may say the same."""
    same = (line for line in lines if line.title and line.title == hop.passage.title)
    return next((line for line in same if hop.fact and line.whole.holds(hop.fact)), None)


def _find(words: str, head: int) -> str:
    return f'find "{_NEEDS_ESCAPING.sub("", words)}" | head -n {head}'


def _look_up(name: str) -> _PlannedSearch:
    return _PlannedSearch(f"Find {name}.", PhraseSearch(name, ignore_case=True).command(1))

"""Trajectories for a tiny model: search in plain words, then answer, search on or decline.

Each choice follows from what has been read, and has one wording. A tiny model cannot learn a choice that
was made with hindsight, and would spend itself on learning one that was made at random.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from grepseek.agent import NOT_FOUND, not_in, telling_words
from grepseek.models import render_answer
from grepseek.training.data.coldstart.labels.candidates import PhraseKind, anchors
from grepseek.training.data.coldstart.labels.chain import LabelledQuestion
from grepseek.training.data.coldstart.labels.evidence import FoundHops, Hop
from grepseek.training.data.coldstart.searches import ShownLine, ShownOutput, take_search
from grepseek.training.data.coldstart.verifier import Draft
from grepseek.training.data.lookups import PhraseSearch
from grepseek.training.data.worded_text import WordedText

_MOST_SEARCHES_TO_DECLINE = 2
_LONGEST_REPEATED_ANSWER = 8
"""Words. A longer answer is a quotation, and is written only once."""
_NEEDS_ESCAPING = re.compile(r'["$`\\]')


class _PlannedSearch(NamedTuple):
    plan: str
    command: str


class BriefChain:
    def __init__(self, task: LabelledQuestion) -> None:
        self._task = task
        self._asked = WordedText(" ".join(task.question.question.split()).rstrip("?"))
        self._outputs: list[ShownOutput] = []

    def draft(self) -> Draft:
        task, environment = self._task, self._task.environment
        episode = environment.start(task.question.question)
        # It stands after the passages, where a pretrained model is used to finding the question.
        again = f"{self._asked.text}?"
        first = task.search(_find(self._asked.text, environment.head), [])
        take_search(episode, "Search.", first)
        self._outputs.append(first)
        most = environment.settings.max_turns - 1
        if not task.hops:
            most = min(most, _MOST_SEARCHES_TO_DECLINE)
        while not task.can_answer(found := self._found()) and len(self._outputs) < most:
            plan, output = self._next(found)
            take_search(episode, f"{again} {plan}", output)
            self._outputs.append(output)
        if not task.hops:
            episode.take_turn(render_answer(f"{again} Not found.", f"{NOT_FOUND}."))
            return Draft(episode.messages)
        if not task.can_answer(found):
            raise next((hop for hop in task.hops if hop not in found), task.hops[0]).out_of_reach()
        answer = task.answer(found)
        is_short = len(answer.split()) <= _LONGEST_REPEATED_ANSWER
        episode.take_turn(render_answer(f"{again} {f'Answer: {answer}' if is_short else 'Quote.'}", answer))
        return task.draft(episode.messages, found)

    def _next(self, found: FoundHops) -> tuple[str, ShownOutput]:
        for search in self._leads(found):
            output = self._task.search(search.command, self._outputs)
            if len(self._found(output)) > len(found):
                return search.plan, output
        search = self._without_a_lead()
        return search.plan, self._task.search(search.command, self._outputs)

    def _leads(self, found: FoundHops) -> Iterator[_PlannedSearch]:
        """Names, in the question or in a supporting passage that was read, of those that were not."""
        for hop in self._task.hops if found else ():
            if hop not in found:
                named = anchors(hop.passage, self._asked, found)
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

    def _found(self, *further: ShownOutput) -> FoundHops:
        lines = [line for output in (*self._outputs, *further) for line in output.lines]
        shown = ((hop, hop.shown_in(lines) or _same_fact(hop, lines)) for hop in self._task.hops)
        return {hop: line for hop, line in shown if line}


def _same_fact(hop: Hop, lines: Sequence[ShownLine]) -> ShownLine | None:
    """Another passage of the same article may say the same."""
    same = (line for line in lines if line.title and line.title == hop.passage.title)
    return next((line for line in same if hop.fact and line.whole.holds(hop.fact)), None)


def _find(words: str, head: int) -> str:
    return f'find "{_NEEDS_ESCAPING.sub("", words)}" | head -n {head}'


def _look_up(name: str) -> _PlannedSearch:
    return _PlannedSearch(f"Find {name}.", PhraseSearch(name, ignore_case=True).command(1))

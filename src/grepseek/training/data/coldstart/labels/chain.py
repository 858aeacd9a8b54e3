"""The search for a short chain of commands that shows all of the evidence."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from grepseek.evaluation import exact_match
from grepseek.models import Message
from grepseek.runs import Question
from grepseek.training.data.coldstart.labels.candidates import (
    Anchor,
    PhraseKind,
    anchors,
    false_starts,
    queries,
)
from grepseek.training.data.coldstart.labels.evidence import FoundHops, Hop
from grepseek.training.data.coldstart.labels.metadata import Labels
from grepseek.training.data.coldstart.leaks import Knowledge
from grepseek.training.data.coldstart.searches import ShownOutput, TutorEnvironment
from grepseek.training.data.coldstart.verifier import Draft
from grepseek.training.data.lookups import PhraseSearch
from grepseek.training.data.outcome import Trace
from grepseek.training.data.worded_text import WordedText, is_verdict, overlap


@dataclass(frozen=True)
class LabelledQuestion:
    """A question, the hops that its labels ask for, and the rules that hold for any chain of searches."""

    question: Question
    labels: Labels
    hops: Sequence[Hop]
    """Empty for a question that the corpus cannot answer."""
    environment: TutorEnvironment
    trace: Trace

    @cached_property
    def golds(self) -> list[WordedText]:
        return [WordedText(gold) for gold in self.question.golden_answers]

    @property
    def bridges(self) -> list[str]:
        """What has to be read before it is used: each step's answer, and the subject of each passage."""
        return [name for hop in self.hops for name in (hop.bridge, hop.passage.subject.text) if name]

    def search(self, command: str, earlier: Sequence[ShownOutput]) -> ShownOutput:
        output = self.environment.search(command, self.question.question, earlier)
        titles = [line.title for line in output.lines]
        self.trace.append({"stage": "search", "command": command, "titles": titles})
        return output

    def can_answer(self, found: FoundHops) -> bool:
        if self.labels.is_stepwise or self.labels.compares:
            return bool(found) and len(found) == len(self.hops)
        return any(line.whole.first(self.golds) for line in found.values())

    def answer(self, found: FoundHops) -> str:
        """A gold answer that was shown, spelled as it was shown wherever that still scores in full."""
        for line in reversed(found.values()):
            for gold in self.golds:
                if not is_verdict(gold.text) and (span := line.whole.first([gold])):
                    shown = line.whole.spelled(*span)
                    whole = '"' not in shown and len(shown) >= len(gold.text.strip('". '))
                    return shown if whole and exact_match(shown, [gold.text]) else " ".join(gold.text.split())
        return self.golds[0].text

    def draft(self, messages: Sequence[Message], found: FoundHops) -> Draft:
        grounds = [(hop.fact or line.subject).text for hop, line in found.items()]
        return Draft(messages, self.bridges, grounds if self.labels.compares else [])


@dataclass(slots=True)
class ChainStep:
    """One search of a chain."""

    hop: Hop
    anchor: Anchor
    query: PhraseSearch
    output: ShownOutput
    found: FoundHops = field(default_factory=dict)
    """The hops that it settles. Empty for a false start."""


class ChainSearch:
    def __init__(self, task: LabelledQuestion) -> None:
        self._task = task
        self._asked = WordedText(task.question.question)
        self._knowledge = Knowledge(self._asked.text, [*task.question.golden_answers, *task.bridges])
        self._links: list[ChainStep] = []
        self._found: FoundHops = {}

    def run(self, *, recover: bool) -> list[ChainStep]:
        while wanted := self._wanted():
            link = next((link for hop in wanted if (link := self._reach(hop))), None)
            if link is None:
                if self._task.can_answer(self._found):
                    break
                raise wanted[0].out_of_reach()
            searches = len(self._links) + len(self._task.hops) - len(self._found) + 1
            has_room = searches < self._task.environment.settings.max_turns
            if recover and has_room and (false_start := self._false_start(link)):
                self._links.append(false_start)
                recover = False
            self._take(link)
        return self._links

    def _wanted(self) -> list[Hop]:
        """The hops that are worth a search now, the most natural first."""
        pending = [hop for hop in self._task.hops if hop not in self._found]
        if self._task.labels.is_stepwise and not self._task.labels.compares:
            return pending[:1]
        if self._task.can_answer(self._found):
            # A further passage is only worth reading if it confirms another part of the question.
            open_stems = self._asked.stems.difference(*(line.whole.stems for line in self._found.values()))
            pending = [hop for hop in pending if len(open_stems & hop.passage.whole.stems) >= 2]
        return sorted(pending, key=self._naturalness)

    def _naturalness(self, hop: Hop) -> tuple[int, ...]:
        best = next(self._anchors(hop), None)
        if best is None:
            return (len(PhraseKind),)
        return best.kind, best.source is not self._asked, best.span[0]

    def _anchors(self, hop: Hop) -> Iterator[Anchor]:
        passage = hop.passage
        shared, share = len(self._asked.stems & passage.whole.stems), overlap(self._asked, passage.whole)
        # A word or two in common can stumble on a passage that nothing pointed to. That confirms no
        # answer, and least of all may "city" find the article on the city that is the answer.
        if self._task.can_answer(self._found):
            loosest = PhraseKind.NAME
        elif passage.subject.first(self._task.golds) and self._found:
            linked = passage.body.first(line.subject for line in self._found.values())
            loosest = PhraseKind.WORDS if linked or (shared >= 3 and share >= 0.6) else PhraseKind.BRIDGE
        elif shared >= min(2, len(self._asked.stems)) and share > 0.25:
            loosest = PhraseKind.WORDS
        else:
            loosest = PhraseKind.NAME
        return (anchor for anchor in anchors(passage, self._asked, self._found) if anchor.kind <= loosest)

    def _reach(self, hop: Hop) -> ChainStep | None:
        assisted = self._task.environment.settings.assist
        for anchor in self._anchors(hop):
            for query in queries(anchor, hop.passage, self._asked, assisted=assisted):
                if (output := self._try(query)) and hop.shown_in(output.lines):
                    return ChainStep(hop, anchor, query, output)
        return None

    def _false_start(self, link: ChainStep) -> ChainStep | None:
        for query in false_starts(link.anchor, link.query, self._asked):
            if (output := self._try(query)) and output.is_empty:
                return ChainStep(link.hop, link.anchor, query, output)
        return None

    def _try(self, query: PhraseSearch) -> ShownOutput | None:
        command = query.command(self._task.environment.head)
        if self._knowledge.leak_in_command(command):
            return None
        return self._task.search(command, [link.output for link in self._links])

    def _take(self, link: ChainStep) -> None:
        self._links.append(link)
        self._knowledge.read(link.output)
        shown = [line for each in self._links for line in each.output.lines]
        own = link.hop.shown_in(link.output.lines) or link.hop.passage
        link.found[link.hop] = self._found[link.hop] = own
        # An output often holds a later hop's passage too, and searching for it again would teach waste.
        while extra := [(hop, line) for hop in self._wanted() if (line := hop.shown_in(shown))]:
            hop, line = extra[0]
            link.found[hop] = self._found[hop] = line

"""The search for a short chain of commands that shows all of the evidence."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from grepseek.runs import Question
from grepseek.training.data.coldstart.labels.candidates import (
    Anchor,
    PhraseKind,
    anchors,
    false_starts,
    queries,
)
from grepseek.training.data.coldstart.labels.evidence import Hop
from grepseek.training.data.coldstart.labels.metadata import Labels
from grepseek.training.data.coldstart.leaks import Knowledge
from grepseek.training.data.coldstart.searches import ShownLine, ShownOutput, TutorEnvironment
from grepseek.training.data.lookups import PhraseSearch
from grepseek.training.data.outcome import Dropped, DropReason, Trace
from grepseek.training.data.worded_text import WordedText, overlap


@dataclass(slots=True)
class ChainStep:
    """One search of a chain."""

    hop: Hop
    anchor: Anchor
    query: PhraseSearch
    output: ShownOutput
    found: dict[Hop, ShownLine] = field(default_factory=dict)
    """The hops that it settles, each with the line as shown. Empty for a false start."""


class ChainSearch:
    def __init__(
        self,
        question: Question,
        labels: Labels,
        hops: Sequence[Hop],
        environment: TutorEnvironment,
        trace: Trace,
    ) -> None:
        self._question = question.question
        self._asked = WordedText(question.question)
        self._golds = [WordedText(gold) for gold in question.golden_answers]
        self._labels = labels
        self._hops = hops
        self._environment = environment
        self._trace = trace
        self._knowledge = Knowledge(question.question, [*question.golden_answers, *bridges_of(hops)])
        self._links: list[ChainStep] = []
        self._found: dict[Hop, ShownLine] = {}

    def run(self, *, recover: bool) -> list[ChainStep]:
        while wanted := self._wanted():
            link = next((link for hop in wanted if (link := self._reach(hop))), None)
            if link is None:
                if self._can_answer():
                    break
                title = wanted[0].passage.title
                raise Dropped(
                    DropReason.NO_COMMAND, f"no search made of known words shows the passage {title!r}"
                )
            has_room = (
                len(self._links) + len(self._hops) - len(self._found) + 1
                < self._environment.settings.max_turns
            )
            if recover and has_room and (false_start := self._false_start(link)):
                self._links.append(false_start)
                recover = False
            self._take(link)
        return self._links

    def _wanted(self) -> list[Hop]:
        """The hops that are worth a search now, the most natural first."""
        pending = [hop for hop in self._hops if hop not in self._found]
        if self._labels.is_stepwise and not self._labels.compares:
            return pending[:1]
        if self._can_answer():
            # A further passage is only worth reading if it confirms another part of the question.
            open_stems = self._asked.stems.difference(*(line.whole.stems for line in self._found.values()))
            pending = [hop for hop in pending if len(open_stems & hop.passage.whole.stems) >= 2]
        return sorted(pending, key=self._naturalness)

    def _naturalness(self, hop: Hop) -> tuple[int, ...]:
        best = next(self._anchors(hop), None)
        if best is None:
            return (len(PhraseKind),)
        return best.kind, best.source is not self._asked, best.span[0]

    def _can_answer(self) -> bool:
        if self._labels.is_stepwise or self._labels.compares:
            return len(self._found) == len(self._hops)
        return any(line.whole.first(self._golds) for line in self._found.values())

    def _anchors(self, hop: Hop) -> Iterator[Anchor]:
        read = [line.whole for line in self._found.values()]
        facts = [each.fact for each in self._found if each.bridge and each.fact]
        passage = hop.passage
        shared, share = len(self._asked.stems & passage.whole.stems), overlap(self._asked, passage.whole)
        # A word or two in common can stumble on a passage that nothing pointed to. That confirms no
        # answer, and least of all may "city" find the article on the city that is the answer.
        if self._can_answer():
            loosest = PhraseKind.NAME
        elif passage.subject.first(self._golds) and self._found:
            linked = passage.body.first(line.subject for line in self._found.values())
            loosest = PhraseKind.WORDS if linked or (shared >= 3 and share >= 0.6) else PhraseKind.BRIDGE
        else:
            loosest = (
                PhraseKind.WORDS
                if shared >= min(2, len(self._asked.stems)) and share > 0.25
                else PhraseKind.NAME
            )
        return (anchor for anchor in anchors(passage, self._asked, read, facts) if anchor.kind <= loosest)

    def _reach(self, hop: Hop) -> ChainStep | None:
        for anchor in self._anchors(hop):
            for query in queries(
                anchor, hop.passage, self._asked, assisted=self._environment.settings.assist
            ):
                if (output := self._try(query)) and hop.shown_in(output.lines):
                    return ChainStep(hop, anchor, query, output)
        return None

    def _false_start(self, link: ChainStep) -> ChainStep | None:
        for query in false_starts(link.anchor, link.query, self._asked):
            if (output := self._try(query)) and output.is_empty:
                return ChainStep(link.hop, link.anchor, query, output)
        return None

    def _try(self, query: PhraseSearch) -> ShownOutput | None:
        command = query.command(self._environment.head)
        if self._knowledge.leak_in_command(command):
            return None
        output = self._environment.search(command, self._question, [link.output for link in self._links])
        self._trace.append(
            {"stage": "search", "command": command, "titles": [line.title for line in output.lines]}
        )
        return output

    def _take(self, link: ChainStep) -> None:
        self._links.append(link)
        self._knowledge.read(link.output)
        shown = [line for each in self._links for line in each.output.lines]
        link.found[link.hop] = self._found[link.hop] = (
            link.hop.shown_in(link.output.lines) or link.hop.passage
        )
        # An output often holds a later hop's passage too, and searching for it again would teach waste.
        while extra := [(hop, line) for hop in self._wanted() if (line := hop.shown_in(shown))]:
            hop, line = extra[0]
            link.found[hop] = self._found[hop] = line


def bridges_of(hops: Sequence[Hop]) -> list[str]:
    """What has to be read before it is used: each step's answer, and the subject of each passage."""
    return [name for hop in hops for name in (hop.bridge, hop.passage.subject.text) if name]

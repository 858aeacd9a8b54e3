"""From a question and its gold to a trajectory: discovery, the forward pass, the verifier, the judge."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain

from grepseek.models import render_answer
from grepseek.runs import Question
from grepseek.text import fold
from grepseek.training.data.coldstart.leaks import Knowledge, claims_verdict, is_comparison
from grepseek.training.data.coldstart.llm import planner
from grepseek.training.data.coldstart.llm.discovery import Discovery
from grepseek.training.data.coldstart.llm.hop_search import SolvedHop
from grepseek.training.data.coldstart.llm.planner import PlannerHistory
from grepseek.training.data.coldstart.llm.repair import Command
from grepseek.training.data.coldstart.llm.replies import Judgement, Proposal, Reasoning
from grepseek.training.data.coldstart.searches import ShownOutput, TutorEnvironment, take_search
from grepseek.training.data.coldstart.verifier import Draft, verify
from grepseek.training.data.outcome import Dropped, DropReason, Trace
from grepseek.training.data.teacher import Teacher
from grepseek.training.data.worded_text import WordedText

_EDIT_TRIES = 3
_READ_OF_A_STATEMENT = 0.7
_FALSE_START_TRIES = 3


class ModelTutor:
    name = "llm"
    declines = False
    reasoning = "model-written"

    def __init__(self, teacher: Teacher, environment: TutorEnvironment) -> None:
        self._teacher = teacher
        self._environment = environment

    def draft(self, question: Question, trace: Trace, *, recover: bool) -> Draft:
        teacher, environment = self._teacher, self._environment
        asked, golds = question.question, list(question.golden_answers)
        discovery = Discovery(teacher, environment, asked, golds, trace)
        compares = is_comparison(question)
        hops, secrets = (discovery.side_by_side(), golds) if compares else discovery.backward()
        secrets = list(dict.fromkeys(secrets + [name for hop in hops for name in hop.target]))

        forward = _ForwardPass(teacher, environment, PlannerHistory(asked), Knowledge(asked, secrets), trace)
        forward.run(hops, recover=recover and len(hops) < environment.settings.max_turns - 1)
        final = planner.give_answer(teacher, forward.record, trace)
        episode = environment.start(asked)
        for reasoning, output in forward.record.steps:
            take_search(episode, reasoning, output)
        episode.take_turn(render_answer(final.reasoning, final.answer))

        grounds = [hop.target[0] for hop in hops] if compares else []
        draft = Draft(episode.messages, [name for name in secrets if name not in golds], grounds)
        # Code is cheaper than the judge, and names a fault exactly.
        verify(draft, question, environment)
        record = forward.record.text(thoughts=True)
        fields = {"record": record, "question": asked} | final.model_dump()
        judgement = teacher.ask("coherence", Judgement, trace, **fields)
        if not judgement.passes:
            raise Dropped(DropReason.INCOHERENT, judgement.reason)
        return draft


@dataclass(frozen=True, slots=True)
class _ForwardPass:
    """The Planner reads the record, so nothing enters it unchecked."""

    teacher: Teacher
    environment: TutorEnvironment
    record: PlannerHistory
    knowledge: Knowledge
    trace: Trace

    def run(self, hops: list[SolvedHop], *, recover: bool) -> None:
        read: list[ShownOutput] = []
        for hop in hops:
            if recover and (false_start := self._false_start(hop)):
                self._step(false_start)
                recover = False
            # It was found out of turn, and in assisted search what has been shown by now gives way.
            again = self.environment.settings.assist and read
            asked = self.record.question
            read.append(self.environment.search(hop.output.command, asked, read) if again else hop.output)
            self._step(read[-1])

    def _step(self, output: ShownOutput) -> None:
        if secret := self.knowledge.leak_in_command(output.command):
            raise Dropped(DropReason.LEAK, f"the command {output.command} gives away {secret!r}")
        draft = planner.draft_reasoning(self.teacher, self.record, self.trace)
        # An editor tends to keep what it is shown, so what the Planner only remembered is cut first.
        draft = " ".join(each for each in WordedText(draft).sentences() if self._could_think(each))
        reasoning = draft if self._needs_no_edit(draft, output.command) else self._edit(draft, output.command)
        self.record.steps.append((reasoning, output))
        self.knowledge.read(output)

    def _could_think(self, sentence: str) -> bool:
        """It is a plan, or else a statement that is mostly in words that have been read."""
        is_plan = not {"i", "me", "my", "we", "let"}.isdisjoint(WordedText(sentence).words)
        is_read = self.knowledge.share_read(sentence) >= _READ_OF_A_STATEMENT
        return (is_plan or is_read) and not self._leak_in(sentence)

    def _needs_no_edit(self, draft: str, command: str) -> bool:
        """Whether it already says what is searched for, and nothing that it could not know."""
        filters = Command.read(command, self.environment.head).filters
        follows_nothing = any(output.is_empty for _, output in self.record.steps[-1:])
        leads_there = bool(filters) and WordedText(draft).holds(WordedText(fold(filters[0].pattern)))
        return leads_there and "search" in draft and not follows_nothing and not self._leak_in(draft)

    def _edit(self, draft: str, command: str) -> str:
        leaked: list[str] = []
        for _ in range(_EDIT_TRIES):
            fields = {"record": self.record.text(), "draft": draft, "command": command, "leaked": leaked}
            reasoning = self.teacher.ask("edit", Reasoning, self.trace, **fields).reasoning
            if (secret := self._leak_in(reasoning)) is None:
                return reasoning
            leaked.append(secret)
        raise Dropped(DropReason.LEAK, f"the Tutor's reasoning keeps giving away {leaked[-1]!r}")

    def _leak_in(self, reasoning: str) -> str | None:
        if claims_verdict(reasoning):
            return "the verdict"
        knowledge = self.knowledge
        remembered = next(iter(knowledge.unread_in(reasoning)), None) or knowledge.unread_claim_in(reasoning)
        return knowledge.leak_in_reasoning(reasoning) or remembered

    def _false_start(self, hop: SolvedHop) -> ShownOutput | None:
        """A search that came back empty: one of the Tutor's own failures if any will do."""
        for output in chain(hop.empty_tries, self._narrower(hop)):
            leaks = self.knowledge.leak_in_command(output.command)
            if output.is_empty and not leaks and not self.knowledge.unread_in_command(output.command):
                return output
        return None

    def _narrower(self, hop: SolvedHop) -> Iterator[ShownOutput]:
        tried: list[str] = []
        for _ in range(_FALSE_START_TRIES):
            fields = {"record": self.record.text(), "command": hop.output.command, "tried": tried}
            written = self.teacher.ask("false_start", Proposal, self.trace, **fields).command
            command = Command.read(written, self.environment.head).text()
            if command in (*tried, hop.output.command):
                return
            tried.append(command)
            yield self.environment.search(command, self.record.question)

"""The Tutor's plan for a question: its hops, each with a command that has been run and judged."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from grepseek.training.data.coldstart.leaks import Knowledge
from grepseek.training.data.coldstart.llm.hop_search import HopSearch, SolvedHop, UnusableCommand
from grepseek.training.data.coldstart.llm.replies import (
    MAX_CHAIN,
    Bridge,
    Decomposition,
    Facts,
    Finding,
    Judgement,
)
from grepseek.training.data.coldstart.searches import ShownOutput, TutorEnvironment
from grepseek.training.data.outcome import Dropped, DropReason, Trace
from grepseek.training.data.teacher import Teacher
from grepseek.training.data.worded_text import WordedText, overlap


@dataclass(frozen=True, slots=True)
class Discovery:
    teacher: Teacher
    environment: TutorEnvironment
    question: str
    golds: list[str]
    trace: Trace

    def backward(self) -> tuple[list[SolvedHop], list[str]]:
        """Work from the answer to the question. Returns the hops, and every name that is a secret."""
        asked, plan = WordedText(self.question), self._decompose()
        aliases = [name for name in map(WordedText, plan.aliases) if name.stems and not overlap(name, asked)]
        secrets = self.golds + [name.text for name in aliases]
        # An alias that has no word of a gold answer would earn nothing as the answer.
        target = self.golds + [
            name.text for name in aliases if overlap(name, WordedText(" ".join(self.golds)))
        ]
        hops: list[SolvedHop] = []
        waiting, first_try = plan.sub_questions, None
        while True:
            *waiting, sub_question = waiting
            has_room = len(hops) + 1 < min(MAX_CHAIN, self._most_searches)
            whole: list[ShownOutput] = []
            if hops:
                accept = partial(self._leads_to, hops[0].output, sub_question, target)
            else:
                accept = partial(self._answers, sub_question, target, whole if waiting else None)
            search = self._search(sub_question, Knowledge(self.question, secrets), accept)
            search.target, search.may_use_any_name, search.may_follow_lead = target, bool(waiting), has_room
            hops.insert(0, search.run(first_try))
            unread = Knowledge(self.question).unread_in_command(hops[0].output.command)
            if not unread and (whole or not waiting):
                return hops, secrets
            target = self._named_by(unread, hops[0]) or self._bridge(waiting[-1], hops[0])
            if asked.holds(bridge := WordedText(target[0])):
                return hops, secrets
            if not has_room:
                raise Dropped(DropReason.TOO_LONG, f"it needs more than {len(hops)} searches")
            # The teacher saw one step, and the corpus has turned out to need two.
            waiting = waiting or [f"Who or what has to be looked up, to answer: {sub_question}"]
            secrets = secrets + target
            # The search that first showed the name needs no proposing again.
            shown = (output for lead, output in search.leads.items() if WordedText(lead).holds(bridge))
            first_try = next((output.command for output in shown), None)

    def side_by_side(self) -> list[SolvedHop]:
        """A verdict or a choice says nothing of the facts behind it, so these hops are found in order."""
        sub_questions = self.teacher.ask(
            "list_facts", Facts, self.trace, question=self.question
        ).sub_questions
        if len(sub_questions) > self._most_searches:
            raise Dropped(DropReason.TOO_LONG, f"it needs more than {self._most_searches} searches")
        hops: list[SolvedHop] = []
        for sub_question in sub_questions:
            read = [hop.output for hop in hops]
            accept = partial(self._settles, sub_question, read)
            search = self._search(sub_question, Knowledge(self.question, self.golds, read), accept)
            search.earlier = [f"{hop.sub_question} {hop.target[0]}" for hop in hops]
            hops.append(search.run())
        return hops

    @property
    def _most_searches(self) -> int:
        return self.environment.settings.max_turns - 1

    def _decompose(self) -> Decomposition:
        fields = {"question": self.question, "answer": self.golds[0]}
        plan = self.teacher.ask("decompose", Decomposition, self.trace, **fields)
        knowledge = Knowledge(self.question, self.golds)
        # A step that has the answer in it comes after the answer is found.
        steps = [each for each in plan.sub_questions if not knowledge.leak_in_reasoning(each)]
        # The last step gives the answer, so it cannot be about something else entirely.
        while steps and not overlap(WordedText(steps[-1]), WordedText(self.question)):
            steps.pop()
        return plan.model_copy(update={"sub_questions": steps or [self.question]})

    def _search(
        self, sub_question: str, knowledge: Knowledge, accept: Callable[[ShownOutput], list[str]]
    ) -> HopSearch:
        parts = (self.teacher, self.environment, self.trace)
        return HopSearch(*parts, self.question, sub_question, knowledge, accept)

    def _answers(
        self, sub_question: str, target: list[str], whole: list[ShownOutput] | None, output: ShownOutput
    ) -> list[str]:
        """If steps are planned before this one, an output that makes them needless is added to `whole`."""
        if whole is not None and self._settles_all(output, target):
            whole.append(output)
            return target
        return self._judged(sub_question, target, output)

    def _leads_to(
        self, following: ShownOutput, sub_question: str, target: list[str], output: ShownOutput
    ) -> list[str]:
        knowledge = Knowledge(self.question, target, [output])
        missing = [
            knowledge.leak_in_command(following.command),
            *knowledge.unread_in_command(following.command),
        ]
        if name := next(filter(None, missing), None):
            raise UnusableCommand(f"its output does not show {name!r}, which the next search uses")
        return self._judged(sub_question, target, output)

    def _settles_all(self, output: ShownOutput, target: list[str]) -> bool:
        asked = WordedText(self.question)
        shown = WordedText(" ".join(line.whole.text for line in output.lines_with(target)))
        is_unaided = not Knowledge(self.question).unread_in_command(output.command)
        is_likely = is_unaided and not asked.new_names([shown]) and overlap(asked, shown) >= 0.5
        return is_likely and self._judge(self.question, target, output).passes

    def _settles(self, sub_question: str, before: list[ShownOutput], output: ShownOutput) -> list[str]:
        fields = {"question": sub_question, "passages": [line.whole.text for line in output.lines]}
        finding = self.teacher.ask("extract", Finding, self.trace, **fields).finding
        if not output.lines_with([finding]):
            raise UnusableCommand("its output does not answer the look-up")
        if Knowledge(self.question, [finding], before).leak_in_command(output.command):
            raise UnusableCommand("it searches for the very fact that it should discover")
        return self._judged(sub_question, [finding], output)

    def _judged(self, sub_question: str, target: list[str], output: ShownOutput) -> list[str]:
        judgement = self._judge(sub_question, target, output)
        if not judgement.passes:
            raise UnusableCommand(f"the judge found no support: {judgement.reason.rstrip('.')}")
        return target

    def _judge(self, question: str, target: list[str], output: ShownOutput) -> Judgement:
        """Only the lines that have the target can establish it, so the judge reads no others."""
        name = next(name for name in target if output.lines_with([name]))
        passages = [line.whole.text for line in output.lines_with(target)]
        fields = {"whole_question": self.question, "question": question, "target": name, "passages": passages}
        return self.teacher.ask("judge", Judgement, self.trace, **fields)

    def _named_by(self, unread: Sequence[str], hop: SolvedHop) -> list[str]:
        """A name that the command uses and the question lacks is the bridge, and a title is its alias."""
        command, words = WordedText(hop.output.command), WordedText(" ".join(unread))
        names = [WordedText(command.spelled(*span)) for span in command.names()]
        used = [name for name in names if overlap(name, words) and len(name.letters) > 1][:1]
        subjects = [line.subject for line in hop.output.lines_with(hop.target)]
        aliases = [subject for subject in subjects for name in used if overlap(name, subject) > 0.5]
        return list(dict.fromkeys(name.text for name in used + aliases)) or list(unread[:1])

    def _bridge(self, earlier: str, hop: SolvedHop) -> list[str]:
        passages = [line.whole.text for line in hop.output.lines_with(hop.target)]
        fields = {"question": self.question, "earlier": earlier, "passages": passages}
        bridge = self.teacher.ask("bridge", Bridge, self.trace, **fields)
        names = [name for name in (bridge.entity, *bridge.aliases) if WordedText(name).letters]
        if not hop.output.lines_with(names):
            raise Dropped(
                DropReason.NO_BRIDGE, f"the output does not hold the bridge entity {bridge.entity!r}"
            )
        return names

"""The Tutor's search for commands whose real output answers each sub-question."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from grepseek.training.coldstart.environment import Environment, Output
from grepseek.training.coldstart.leaks import Knowledge
from grepseek.training.coldstart.llm.replies import Bridge, Finding, Judgement, Proposal
from grepseek.training.coldstart.llm.teacher import Teacher
from grepseek.training.coldstart.outcome import Dropped, Reason, Trace
from grepseek.training.coldstart.text import Text

TRIES = 6
_SHOWN_OF_A_FAILURE = 600


@dataclass(frozen=True, slots=True)
class Hop:
    sub_question: str
    output: Output
    target: list[str]
    """What the output shows, then its aliases."""
    empty_tries: list[Output]


@dataclass(frozen=True, slots=True)
class _Failure:
    command: str
    problem: str
    stdout: str = ""


class _Rejected(Exception):
    """Why an output will not do, in words for the Tutor's next try."""


@dataclass(frozen=True, slots=True)
class Discovery:
    teacher: Teacher
    environment: Environment
    question: str
    trace: Trace

    def backward(self, sub_questions: Sequence[str], answers: list[str]) -> list[Hop]:
        """Work from the answer to the question: each accepted output names the target of the hop before."""
        hops: list[Hop] = []
        target, secrets = answers, answers
        for number in reversed(range(len(sub_questions))):
            sub_question, earlier = sub_questions[number], sub_questions[:number]
            accept = partial(self._supports, sub_question, target, hops[0].output if hops else None)
            knowledge = Knowledge(self.question, secrets)
            hops.insert(0, self._hop(sub_question, knowledge, accept, target=target, earlier=earlier))
            if earlier:
                target = self._bridge(earlier[-1], hops[0])
                secrets = secrets + target
        return hops

    def side_by_side(self, sub_questions: Sequence[str], answers: list[str]) -> list[Hop]:
        """A verdict or a choice says nothing of the facts behind it, so these hops are found in order."""
        hops: list[Hop] = []
        for sub_question in sub_questions:
            earlier = [f"{hop.sub_question} Found: {hop.target[0]}" for hop in hops]
            accept = partial(self._settles, sub_question, list(hops))
            hops.append(self._hop(sub_question, self._knowledge(answers, hops), accept, [], earlier))
        return hops

    def _hop(
        self,
        sub_question: str,
        knowledge: Knowledge,
        accept: Callable[[Output], list[str]],
        target: Sequence[str],
        earlier: Sequence[str],
    ) -> Hop:
        failures: list[_Failure] = []
        empty_tries = []
        for _ in range(TRIES):
            command = self.teacher.ask(
                "propose",
                Proposal,
                self.trace,
                question=self.question,
                sub_question=sub_question,
                earlier=earlier,
                target=target,
                failures=failures,
                head=self.environment.head,
                assist=self.environment.settings.assist,
            ).command
            stdout = ""
            try:
                if secret := knowledge.leak_in_command(command):
                    raise _Rejected(f"it gives away {secret!r}")
                output = self.environment.search(command, self.question)
                stdout = output.payload.stdout[:_SHOWN_OF_A_FAILURE]
                if output.is_empty:
                    empty_tries.append(output)
                self._check_usable(output)
                return Hop(sub_question, output, accept(output), empty_tries)
            except _Rejected as rejection:
                failures.append(_Failure(command, str(rejection), stdout))
                self.trace.append({"stage": "search", "command": command, "rejected": str(rejection)})
        problem = failures[-1].problem
        raise Dropped(Reason.NO_COMMAND, f"{TRIES} commands failed for {sub_question!r}; the last: {problem}")

    def _check_usable(self, output: Output) -> None:
        if output.result.timed_out:
            raise _Rejected("it ran out of time")
        if output.payload.stderr:
            raise _Rejected(f"it failed: {output.payload.stderr.strip()[:_SHOWN_OF_A_FAILURE]}")
        if not output.lines:
            raise _Rejected("it matched nothing")
        if output.result.stdout.count(b"\n") > self.environment.head:
            raise _Rejected(f"it printed too much; end it with head -n {self.environment.head}")

    def _supports(
        self, sub_question: str, target: list[str], following: Output | None, output: Output
    ) -> list[str]:
        names = [Text(name) for name in target]
        if not any(line.whole.first(names) for line in output.lines):
            raise _Rejected("its output does not hold the target")
        knowledge = Knowledge(self.question, target)
        knowledge.read(output)
        if following is not None and (secret := knowledge.leak_in_command(following.command)):
            raise _Rejected(f"its output does not show {secret!r}, which the next search uses")
        fields = {"sub_question": sub_question, "target": target[0], "output": _readable(output)}
        judgement = self.teacher.ask("judge", Judgement, self.trace, question=self.question, **fields)
        if not judgement.passes:
            raise _Rejected(f"the judge found no support: {judgement.reason}")
        return target

    def _settles(self, sub_question: str, before: list[Hop], output: Output) -> list[str]:
        fields = {"sub_question": sub_question, "output": _readable(output)}
        finding = self.teacher.ask("extract", Finding, self.trace, **fields).finding
        if not any(line.whole.holds(Text(finding)) for line in output.lines):
            raise _Rejected("its output does not answer the sub-question")
        if self._knowledge([finding], before).leak_in_command(output.command):
            raise _Rejected("it searches for the very fact that it should discover")
        return self._supports(sub_question, [finding], None, output)

    def _bridge(self, earlier: str, hop: Hop) -> list[str]:
        fields = {"earlier": earlier, "sub_question": hop.sub_question, "output": _readable(hop.output)}
        bridge = self.teacher.ask("bridge", Bridge, self.trace, question=self.question, **fields)
        names = [name for name in (bridge.entity, *bridge.aliases) if Text(name).letters]
        if not any(line.whole.first(map(Text, names)) for line in hop.output.lines):
            raise Dropped(Reason.NO_BRIDGE, f"the output does not hold the bridge entity {bridge.entity!r}")
        return names

    def _knowledge(self, secrets: list[str], hops: list[Hop]) -> Knowledge:
        knowledge = Knowledge(self.question, secrets)
        for hop in hops:
            knowledge.read(hop.output)
        return knowledge


def _readable(output: Output) -> list[str]:
    return [line.whole.text for line in output.lines]

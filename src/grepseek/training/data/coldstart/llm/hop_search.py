"""The Tutor's tries at a command whose real output settles one sub-question."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from grepseek.training.data.coldstart.labels.evidence import look_up
from grepseek.training.data.coldstart.leaks import Knowledge
from grepseek.training.data.coldstart.llm.repair import Command
from grepseek.training.data.coldstart.llm.replies import Proposal
from grepseek.training.data.coldstart.searches import ShownOutput, TutorEnvironment
from grepseek.training.data.outcome import Dropped, DropReason, Trace
from grepseek.training.data.teacher import Teacher
from grepseek.training.data.worded_text import WordedText, overlap

TRIES = 6
_TRIES_WITHOUT_TARGET = 3
# Those that repeat a command or give something away, and so are not even run.
_MOST_IDLE_TRIES = 2
_MOST_READ_FOR_LEADS = 4
_MOST_NAMES = 30
_MOST_TARGETS = 4
_LINES_ON_A_NAME = 20
_SHOWN_OF_AN_ERROR = 300


class UnusableCommand(Exception):
    """Why a command will not do, in words for the Tutor's next try."""


@dataclass(frozen=True, slots=True)
class SolvedHop:
    sub_question: str
    output: ShownOutput
    target: list[str]
    """What the output shows, then its aliases."""
    empty_tries: list[ShownOutput]


class _Failure(NamedTuple):
    command: str
    problem: str


@dataclass(slots=True)
class HopSearch:
    teacher: Teacher
    environment: TutorEnvironment
    trace: Trace
    question: str
    sub_question: str
    knowledge: Knowledge
    """What the agent will know, and must not know, when it runs the command."""
    accept: Callable[[ShownOutput], list[str]]
    """Gives what an output establishes, or raises `UnusableCommand`."""
    target: Sequence[str] = ()
    """What the output has to show, if that is known."""
    earlier: Sequence[str] = ()
    """What the hops before have found, if they have been run."""
    may_use_any_name: bool = False
    """A hop before this one is planned, and will have to show whatever names the command uses."""
    may_follow_lead: bool = False
    """There is room for a hop before this one."""
    leads: dict[str, ShownOutput] = field(default_factory=dict)
    """Names whose passages state the target, each with the output that showed it."""
    _ran: dict[str, ShownOutput] = field(default_factory=dict)
    _empty_tries: list[ShownOutput] = field(default_factory=list)
    _judged: set[bytes] = field(default_factory=set)

    def run(self, first_try: str | None = None) -> SolvedHop:
        failures: list[_Failure] = []
        idle = 0
        while len(failures) < TRIES and idle < _MOST_IDLE_TRIES:
            written, first_try = first_try or self._propose(failures), None
            command = Command.read(written, self.environment.head)
            command = command.keeping(lambda each: not self._gives_away(each.text()))
            # The teacher is shown what it tried without the `head`, which it would start to copy.
            tried = command.text().removesuffix(f" | head -n {self.environment.head}")
            if any(tried == failure.command for failure in failures):
                idle += 1
                failures.append(_Failure(tried, "it had been tried already. Use other words"))
                continue
            try:
                return self._try(command)
            except UnusableCommand as rejection:
                idle += command.text() not in self._ran
                failures.append(_Failure(tried, str(rejection)))
                self.trace.append({"stage": "search", "command": command.text(), "rejected": str(rejection)})
        last = [entry["rejected"] for entry in self.trace if "rejected" in entry][-1]
        raise Dropped(DropReason.NO_COMMAND, f"no command settled {self.sub_question!r}; the last: {last}")

    def _propose(self, failures: list[_Failure]) -> str:
        # A model that is shown the target tends to search for it, and code checks for it anyway.
        target = self.target[0] if self.target and len(failures) >= _TRIES_WITHOUT_TARGET else ""
        asked = {"question": self.question, "sub_question": self.sub_question, "target": target}
        fields = {"earlier": self.earlier, "failures": failures}
        return self.teacher.ask("propose", Proposal, self.trace, **asked, **fields).command

    def _try(self, command: Command) -> SolvedHop:
        if problem := self._gives_away(command.text()):
            raise UnusableCommand(problem)
        if (as_written := self._output(command)).is_empty:
            self._empty_tries.append(as_written)
        for output in self._outputs(command):
            if self._is_promising(output) and not _fault_of(command, output, self.environment):
                if output.result.stdout in self._judged:
                    raise UnusableCommand("its output is one that has been turned down")
                self._judged.add(output.result.stdout)
                target = self.accept(output)
                self.trace.append({"stage": "search", "command": output.command})
                return SolvedHop(self.sub_question, output, target, self._empty_tries)
        raise UnusableCommand(self._explain(command))

    def _outputs(self, command: Command) -> Iterator[ShownOutput]:
        """Of the command, and then of each repair of it."""
        for repaired in self._repairs(command):
            if not self._gives_away(repaired.text()):
                yield (output := self._output(repaired))
                if output.result.timed_out:
                    return

    def _repairs(self, command: Command) -> Iterator[Command]:
        yield command
        # The phrase stays the teacher's. It is respelled or shortened only until some passage has it.
        for phrase in command.filters[0].respellings() if command.filters else ():
            alone = Command((phrase,), f"head -n {self.environment.head}")
            if not (found := self._output(alone)).is_empty:
                yield from command.with_phrase(phrase).with_fewer_filters()
                if self.target and len(found.lines) == self.environment.head:
                    yield from command.with_phrase(phrase).narrowed(self.question)
                if phrase == phrase.ignoring_case():
                    break
        # The phrase that matters may have been written as a filter.
        if command.filters[1:] and not command.filters[1].is_one_plain_word:
            yield from self._repairs(replace(command, filters=command.filters[1:]))

    def _output(self, command: Command) -> ShownOutput:
        if (text := command.text()) not in self._ran:
            self._ran[text] = self.environment.search(text, self.question)
        return self._ran[text]

    def _is_promising(self, output: ShownOutput) -> bool:
        lines = output.lines_with(self.target) if self.target else output.lines
        # A common answer, such as a nationality, is also in passages that only mention the name.
        followed = [name for name in map(WordedText, self.leads) if WordedText(output.command).holds(name)]
        return any(all(line.is_about(name) for name in followed) for line in lines)

    def _explain(self, command: Command) -> str:
        shown: dict[bytes, ShownOutput] = {}
        for output in self._outputs(command):
            shown.setdefault(output.result.stdout, output)
        for output in list(shown.values())[:_MOST_READ_FOR_LEADS] if self.may_follow_lead else ():
            name = _lead_in(output, self.target, WordedText(self.question), self.environment)
            if name and not WordedText(command.text()).holds(WordedText(name)):
                self.leads[name] = output
                return f"the answer is in the passage on a name that it shows. Search for {name}"
        output = self._output(command)
        if fault := _fault_of(command, output, self.environment):
            return fault
        # A small teacher searches for any title that it is told of, so none is named.
        return (
            "the answer is not in the first passages that match. Try another name or phrase of the question"
        )

    def _gives_away(self, command: str) -> str | None:
        if secret := self.knowledge.leak_in_command(command):
            return f"it gives away {secret!r}"
        for name in () if self.may_use_any_name else self.knowledge.unread_in_command(command):
            if not any(WordedText(lead).holds(WordedText(name)) for lead in self.leads):
                return f"nothing has shown {name!r} yet. Use words of the question"
        return None


def _fault_of(command: Command, output: ShownOutput, environment: TutorEnvironment) -> str | None:
    """What makes an output useless, whatever it was meant to show, in words that a teacher can act on."""
    if output.result.timed_out:
        return "it ran out of time"
    if output.payload.stderr:
        return f"it gave an error: {output.payload.stderr.strip()[:_SHOWN_OF_AN_ERROR].rstrip('.')}"
    if not output.lines:
        return _emptied_by(command, environment)
    if output.result.stdout.count(b"\n") > environment.head:
        return f"it printed too much. End it with head -n {environment.head}"
    return None


def _lead_in(
    output: ShownOutput, targets: Sequence[str], asked: WordedText, environment: TutorEnvironment
) -> str | None:
    """A new name in a passage on something in the question, whose own passage states a target."""
    wanted = [WordedText(target) for target in targets]
    lines = [line for line in output.lines if overlap(line.subject, asked) > 0.5]
    names = dict.fromkeys(line.whole.spelled(*span) for line in lines for span in line.whole.names())
    for name in [name for name in map(WordedText, names) if overlap(name, asked) <= 0.5][:_MOST_NAMES]:
        if any(overlap(name, target) or overlap(target, name) for target in wanted):
            continue
        for target in wanted[:_MOST_TARGETS]:
            plain = tuple(word for word in target.words if word.isascii() and word in target.text.lower())
            for line in look_up(name.text, environment.searcher, _LINES_ON_A_NAME, plain[:3]):
                if line.is_about(name) and line.whole.holds(target):
                    return name.text
    return None


def _emptied_by(command: Command, environment: TutorEnvironment) -> str:
    for count, stage in enumerate(command.filters, 1):
        so_far = replace(command, filters=command.filters[:count], rest="head -n 1")
        if environment.search(so_far.text()).is_empty:
            if count == 1:
                return f'no passage has "{stage.pattern}". Try a shorter phrase, or another name'
            before = " and ".join(f'"{each.pattern}"' for each in so_far.filters[:-1])
            return f'passages have {before}, but none of those has "{stage.pattern}"'
    return "the stages after its filters left nothing" if command.filters else "it matched nothing"

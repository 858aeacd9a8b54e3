"""The blind role. Nothing here is ever handed a gold answer, a sub-question or a command yet to be run."""

import re
from dataclasses import dataclass, field

from grepseek.training.data.coldstart.leaks import Knowledge
from grepseek.training.data.coldstart.llm.replies import Answer, Reasoning
from grepseek.training.data.coldstart.searches import ShownOutput
from grepseek.training.data.outcome import Dropped, DropReason, Trace
from grepseek.training.data.teacher import Teacher
from grepseek.training.data.worded_text import WordedText, is_verdict

_ANSWER_TRIES = 2
_PLACE_AND_REGION = re.compile(r"\b(?<=in )((?:[A-Z]\w+ )*[A-Z]\w+)(?:, [A-Z]\w+(?: [A-Z]\w+)*)+(?=\.|, so )")


@dataclass(frozen=True, slots=True)
class PlannerHistory:
    """What the agent has thought, run and read so far."""

    question: str
    steps: list[tuple[str, ShownOutput]] = field(default_factory=list)

    def text(self, *, thoughts: bool = False) -> str:
        """Decoded, and with each passage once, where the paper's tool message has it twice."""
        lines = [f"Question: {self.question}"]
        for reasoning, output in self.steps:
            if thoughts:
                lines.append(f"Thought: {reasoning}")
            lines.append(f"Search: {output.command}")
            lines += [f"Result: {line.whole.text}" for line in output.lines] or ["It found nothing."]
        return "\n".join(lines)


def draft_reasoning(teacher: Teacher, record: PlannerHistory, trace: Trace) -> str:
    """What an agent that has read only `record` would think next."""
    return teacher.ask("plan", Reasoning, trace, record=record.text()).reasoning


def give_answer(teacher: Teacher, record: PlannerHistory, trace: Trace) -> Answer:
    """It is asked again if it strays from the record, which code can tell with no gold answer."""
    knowledge = Knowledge(record.question, read=[output for _, output in record.steps])
    problem = ""
    for _ in range(_ANSWER_TRIES):
        fields = {"record": record.text(), "question": record.question, "problem": problem}
        final = teacher.ask("answer", Answer, trace, **fields)
        final.reasoning = _without_unread_places(final.reasoning, knowledge)
        # A list in the Planner's own order and wording is still shown item by item.
        items = [final.answer, re.split(r", | and | \(", final.answer)[0]]
        final.answer = next((each for each in items if knowledge.has_read(WordedText(each))), final.answer)
        unread = knowledge.unread_in(final.reasoning)
        if not is_verdict(final.answer) and not knowledge.has_read(WordedText(final.answer)):
            problem = "the answer must be a few words that are copied exactly from a result"
        elif unread:
            problem = "use no name or number that the results do not have"
        else:
            break
    if unread:
        raise Dropped(
            DropReason.LEAK, f"the Planner's last thought uses {unread[0]!r}, which nothing has shown"
        )
    return final


def _without_unread_places(reasoning: str, knowledge: Knowledge) -> str:
    """A model that reads "born in Detroit" is apt to write "born in Detroit, Michigan"."""
    return _PLACE_AND_REGION.sub(
        lambda pair: pair[0] if knowledge.has_read(WordedText(pair[0])) else pair[1], reasoning
    )

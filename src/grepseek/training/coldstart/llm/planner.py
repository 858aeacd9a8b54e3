"""The blind role. Nothing here is ever handed a gold answer, a sub-question or a command yet to be run."""

from collections.abc import Sequence

from grepseek.agent.wire import Message
from grepseek.training.coldstart.llm.replies import Answer, Reasoning
from grepseek.training.coldstart.llm.teacher import Teacher
from grepseek.training.coldstart.outcome import Trace


def draft_reasoning(teacher: Teacher, conversation: Sequence[Message], trace: Trace) -> str:
    """What an agent that has read only `conversation` would think next."""
    return teacher.ask("plan", Reasoning, trace, conversation=conversation).reasoning


def give_answer(teacher: Teacher, conversation: Sequence[Message], trace: Trace) -> Answer:
    return teacher.ask("answer", Answer, trace, conversation=conversation)

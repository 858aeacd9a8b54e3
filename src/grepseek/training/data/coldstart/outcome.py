"""What becomes of a question: a draft for the verifier, or a named reason to drop it."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Protocol

from grepseek.models import Message
from grepseek.runs import Question
from grepseek.training.data.teacher import Trace


class Reason(StrEnum):
    NO_GOLD = "no_gold"
    NO_EVIDENCE = "no_evidence"
    NO_COMMAND = "no_command"
    NO_BRIDGE = "no_bridge"
    TOO_LONG = "too_long"
    INVALID_REPLY = "invalid_reply"
    INCOHERENT = "incoherent"
    BAD_FORMAT = "bad_format"
    LEAK = "leak"
    OUTPUT_DIFFERS = "output_differs"
    WRONG_ANSWER = "wrong_answer"
    UNSUPPORTED = "unsupported"
    FAILURE = "failure"
    """The teacher or the searcher failed. That says nothing of the question, so a resumed run retries it."""


class Dropped(Exception):
    def __init__(self, reason: Reason, detail: str) -> None:
        super().__init__(detail)
        self.reason = reason


@dataclass(frozen=True, slots=True)
class Draft:
    messages: Sequence[Message]
    bridges: Sequence[str] = ()
    """Entities on the way to the answer, with their aliases. They are as secret as the answer."""
    grounds: Sequence[str] = ()
    """What a verdict rests on. No output says "yes", so outputs must show all of these instead."""


class Tutor(Protocol):
    """Writes trajectories. `draft` is safe to call from many threads."""

    name: str
    reasoning: str
    """How its reasoning is made, as each row will say."""
    declines: bool
    """Whether it can teach a question that the corpus does not answer."""

    def draft(self, question: Question, trace: Trace, *, recover: bool) -> Draft:
        """Raises `Dropped`. With `recover`, one search should come back empty, if one can be found."""

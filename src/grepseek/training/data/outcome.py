"""Why an attempt at a question or a trajectory was dropped, as its row on disk says."""

from enum import StrEnum
from typing import Any

from grepseek.models import ContextOverflow
from grepseek.runs import JsonRow

Trace = list[dict[str, Any]]
"""What was tried for one question, in order. Each entry names its `stage`."""


class DropReason(StrEnum):
    INVALID_REPLY = "invalid_reply"
    """The teacher answered, but never in the shape that was asked for."""
    TOO_LONG = "too_long"
    FAILURE = "failure"
    """The teacher or the searcher failed. That says nothing of the question, so a resumed run retries it."""

    # Only of a made question.
    NOT_A_QUESTION = "not_a_question"
    NEEDS_CONTEXT = "needs_context"
    UNGROUNDED = "ungrounded"
    GIVES_ANSWER = "gives_answer"
    GIVES_BRIDGE = "gives_bridge"
    ONE_PASSAGE_SUFFICES = "one_passage_suffices"
    COPIES_PASSAGE = "copies_passage"
    DUPLICATE = "duplicate"
    READING_DIFFERS = "reading_differs"
    ANSWERABLE = "answerable"

    # Only of a cold start's trajectory.
    NO_GOLD = "no_gold"
    NO_EVIDENCE = "no_evidence"
    NO_COMMAND = "no_command"
    NO_BRIDGE = "no_bridge"
    INCOHERENT = "incoherent"
    BAD_FORMAT = "bad_format"
    LEAK = "leak"
    OUTPUT_DIFFERS = "output_differs"
    WRONG_ANSWER = "wrong_answer"
    UNSUPPORTED = "unsupported"


class Dropped(Exception):
    def __init__(self, reason: DropReason, detail: str) -> None:
        super().__init__(detail)
        self.reason = reason


def reason_for(error: Exception) -> DropReason:
    if isinstance(error, Dropped):
        return error.reason
    return DropReason.TOO_LONG if isinstance(error, ContextOverflow) else DropReason.FAILURE


def failure_in(row: JsonRow) -> str | None:
    """The cause, if the row is of an attempt that failed, as `Attempts` asks."""
    return str(row.get("detail")) if row.get("reason") == DropReason.FAILURE else None

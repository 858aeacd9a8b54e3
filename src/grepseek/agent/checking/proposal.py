"""What the model made of a question, before it is checked."""

from dataclasses import replace
from typing import NamedTuple

from grepseek.agent.dialects.brief.dialect import verdict_in, without_verdict
from grepseek.agent.trajectory import AssistantTurn, Turn, declines
from grepseek.text import without_place


class Proposal(NamedTuple):
    words: str
    """Those that a passage should hold. Empty if it declined, or said only yes or no."""
    says_yes: bool | None
    searches: int

    @classmethod
    def of(cls, answer: str | None, searches: int) -> "Proposal":
        if not answer or declines(answer):
            return cls("", None, searches)
        words, says_yes = without_verdict(answer), verdict_in(answer)
        is_bare_verdict = says_yes is not None and words == answer
        return cls("" if is_bare_verdict else without_place(words), says_yes, searches)


def without_guess(turn: Turn) -> Turn:
    """A turn as it may be shown while nothing is decided. The reasoning before an answer names it too."""
    if not isinstance(turn, AssistantTurn):
        return turn
    plan = turn.parsed.reasoning.partition("Answer:")[0].rstrip() if turn.parsed.command else ""
    return replace(turn, parsed=replace(turn.parsed, reasoning=plan, answer=None))

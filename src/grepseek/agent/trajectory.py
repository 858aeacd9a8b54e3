"""The record of one question, and its form as a row of predictions.jsonl."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from grepseek.base import GrepSeekError
from grepseek.models import Message, ParsedTurn, parse_turn, read_turn
from grepseek.search import Result, Unread

FORMAT_VERSION = 1
NOT_FOUND = "The documents do not say"
"""How an answer begins when the model found nothing."""
_GAVE_UP = re.compile(r"\W*the (?:\w+ )?documents? do(?:es)?(?: not|n['’]t) say", re.I)

SENT_BACK = "sent back"
"""The route of a tool turn that objects to a well-formed turn, and so has no command."""

Source = dict[str, Any]
"""`title` and `text`, and those of `id`, `file`, `page` and `line` that the passage has.
Where passages are cited it also has `number`, and where its likeliest words are known, `marked` has their
start and end in `text`."""
Fault = dict[str, Any]
"""A citation that failed its check: the `numbers` cited, any `quote`, and the `problem` in words."""


def declines(answer: str) -> bool:
    return _GAVE_UP.match(answer) is not None


class StopReason(StrEnum):
    """Every way in which an episode ends."""

    ANSWER = "answer"
    NOT_SURE = "not_sure"
    NOT_FOUND = "not_found"
    MAX_TURNS = "max_turns"
    MALFORMED_TURN = "malformed_turn"
    CONTEXT_OVERFLOW = "context_overflow"
    MODEL_ERROR = "model_error"
    SEARCH_ERROR = "search_error"
    EXCEPTION = "exception"


# The authors' code has five names. Reading a row that has only those gives the first reason listed.
_FINISH_REASONS = {
    StopReason.ANSWER: "answer",
    StopReason.NOT_SURE: "answer",
    StopReason.NOT_FOUND: "answer",
    StopReason.MAX_TURNS: "max_turns",
    StopReason.MALFORMED_TURN: "parse_error",
    StopReason.MODEL_ERROR: "api_error",
    StopReason.CONTEXT_OVERFLOW: "api_error",
    StopReason.EXCEPTION: "exception",
    StopReason.SEARCH_ERROR: "exception",
}
_STOP_REASONS = {name: reason for reason, name in reversed(_FINISH_REASONS.items())}
FAILURES = (StopReason.MODEL_ERROR, StopReason.SEARCH_ERROR, StopReason.EXCEPTION)
"""Endings that say nothing about how well the model searches."""


@dataclass(frozen=True, slots=True)
class AssistantTurn:
    content: str
    parsed: ParsedTurn
    finish_reason: str = "stop"
    elapsed_s: float = 0.0
    prompt_tokens: int | None = None
    completion_tokens: int | None = None

    def to_row(self) -> dict[str, Any]:
        return {
            "role": "assistant",
            "content": self.content,
            "finish_reason": self.finish_reason,
            "elapsed_s": self.elapsed_s,
            "prompt_tokens": self.prompt_tokens,
            "completion_tokens": self.completion_tokens,
            "parse": {
                "tool_call_json": self.parsed.call_text,
                "parsed_command": self.parsed.command,
                "answer": self.parsed.answer,
                "error": self.parsed.error,
            },
        }


@dataclass(frozen=True, slots=True)
class ToolTurn:
    content: str
    """The payload, as the model saw it."""
    command: str
    """Empty when this turn answers a malformed one, or sends an answer back."""
    exit_code: int = 0
    timed_out: bool = False
    truncated: bool = False
    route: str = ""
    elapsed_s: float = 0.0
    result: Result | None = field(default=None, compare=False, repr=False)
    """The searcher's own output, neither decoded nor cut. It is not stored in a row."""
    reranker: str = ""
    """The model that reranked the result, if one did."""
    lines_shown: Sequence[str] = field(default=(), compare=False, repr=False)
    """The lines of `result` as the model saw them, which may be fewer or cut short. They are not stored."""

    @property
    def objection(self) -> str:
        """Why the turn before this one was sent back to the model, if it was."""
        return str(json.loads(self.content)["stderr"]) if self.route == SENT_BACK else ""

    def to_row(self) -> dict[str, Any]:
        return {
            "role": "tool",
            "content": self.content,
            "elapsed_s": self.elapsed_s,
            "tool_result": {
                "command": self.command,
                "exit_code": self.exit_code,
                "timed_out": self.timed_out,
                "truncated": self.truncated,
                "route": self.route,
                **({"reranker": self.reranker} if self.reranker else {}),
            },
        }


Turn = AssistantTurn | ToolTurn


@dataclass(frozen=True, slots=True)
class Trajectory:
    """Everything that happened to one question. `answer` is None unless one is given."""

    question: str
    answer: str | None
    stop_reason: StopReason
    error: str | None = None
    turns: list[Turn] = field(default_factory=list, repr=False)
    messages: list[Message] = field(default_factory=list, repr=False)
    mode: str = "exact"
    """How it searched: "exact" or "assisted"."""
    tool_output_unit: str = "tokens"
    """What tool output was capped in: "tokens", or "characters" when the tokenizer was unknown."""
    total_time_s: float = 0.0
    id: str | None = None
    gold_answers: list[str] | None = None
    sources: list[Source] | None = field(default=None, repr=False)
    """The passages that the answer soundly cites, or that hold a short answer. None if there is no answer."""
    tool_format: str = "text"
    passages: list[Source] = field(default_factory=list, repr=False)
    """Every passage that was shown under a number, whole."""
    citation_faults: list[Fault] = field(default_factory=list, repr=False)
    closest: list[Source] = field(default_factory=list, repr=False)
    """The passages that were read, where they gave no answer."""
    withheld: str | None = None
    """The best guess, where the check was not sure enough to give it."""
    unread: Unread = field(default_factory=Unread, repr=False)
    """The files that were not read and could bear on the question."""
    confidence: float | None = None
    """The chance that the best guess is right, if it was checked."""
    doubt: str = ""
    """Why the check gives no answer, in a sentence for a person."""
    verdict: str | None = None
    """The likelier of "yes" and "no", if a checked question asks for one. It may be too unsure to show."""

    @property
    def best_guess(self) -> str | None:
        """What is scored: the answer, given or withheld. Of a yes or no, it is that word alone."""
        return self.verdict or self.withheld or self.answer

    @property
    def finish_reason(self) -> str:
        return _FINISH_REASONS[self.stop_reason]

    @property
    def assistant_turns(self) -> list[AssistantTurn]:
        return [turn for turn in self.turns if isinstance(turn, AssistantTurn)]

    @property
    def tool_calls(self) -> list[ToolTurn]:
        """The tool turns that hold the result of a command."""
        return [turn for turn in self.turns if isinstance(turn, ToolTurn) and turn.command]

    @property
    def searches(self) -> list[str]:
        return [turn.command for turn in self.tool_calls]

    @property
    def prompt_tokens(self) -> int:
        """Read by the model over all turns, or 0 if it does not count them."""
        return sum(turn.prompt_tokens or 0 for turn in self.assistant_turns)

    @property
    def completion_tokens(self) -> int:
        return sum(turn.completion_tokens or 0 for turn in self.assistant_turns)

    def to_row(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "question": self.question,
            "gold_answers": self.gold_answers,
            "prediction": self.answer,
            "finish_reason": self.finish_reason,
            "n_assistant_turns": len(self.assistant_turns),
            "n_tool_calls": len(self.tool_calls),
            "error": self.error,
            "turns": [turn.to_row() for turn in self.turns],
            "messages": self.messages,
            "llm_time_s": sum(turn.elapsed_s for turn in self.assistant_turns),
            "tool_time_s": sum(turn.elapsed_s for turn in self.tool_calls),
            "total_time_s": self.total_time_s,
            "stop_reason": self.stop_reason.value,
            "sources": self.sources,
            "mode": self.mode,
            "tool_output_unit": self.tool_output_unit,
            "tool_format": self.tool_format,
            "passages": self.passages,
            "citation_faults": self.citation_faults,
            **({"closest": self.closest} if self.closest else {}),
            **({"withheld": self.withheld} if self.withheld else {}),
            **({"confidence": self.confidence} if self.confidence is not None else {}),
            **({"verdict": self.verdict} if self.verdict else {}),
            **({"doubt": self.doubt} if self.doubt else {}),
            **({"unread": self.unread.files, "more_unread": self.unread.more} if self.unread else {}),
            "format_version": FORMAT_VERSION,
        }

    @classmethod
    def from_row(cls, row: Mapping[str, Any]) -> "Trajectory":
        """Read one of our rows, or one from the authors' code."""
        try:
            if row.get("format_version", FORMAT_VERSION) > FORMAT_VERSION:
                raise GrepSeekError(
                    f"the row has format {row['format_version']}: upgrade grepseek to read it"
                )
            return cls(
                question=row["question"],
                answer=row.get("prediction"),
                stop_reason=StopReason(row.get("stop_reason") or _STOP_REASONS[row["finish_reason"]]),
                error=row.get("error"),
                turns=[
                    _turn(turn) for turn in row.get("turns") or [] if turn["role"] in ("assistant", "tool")
                ],
                messages=row.get("messages") or [],
                mode=row.get("mode", "exact"),
                tool_output_unit=row.get("tool_output_unit", "tokens"),
                total_time_s=row.get("total_time_s") or 0.0,
                id=None if row.get("id") is None else str(row["id"]),
                gold_answers=row.get("gold_answers"),
                sources=row.get("sources"),
                tool_format=row.get("tool_format", "text"),
                passages=row.get("passages") or [],
                citation_faults=row.get("citation_faults") or [],
                closest=row.get("closest") or [],
                withheld=row.get("withheld"),
                confidence=row.get("confidence"),
                verdict=row.get("verdict"),
                doubt=row.get("doubt") or "",
                unread=Unread(row.get("unread") or [], row.get("more_unread") or 0),
            )
        except (AttributeError, KeyError, TypeError, ValueError) as error:
            raise GrepSeekError(
                f"not a row of predictions.jsonl ({type(error).__name__}: {error})"
            ) from error


def _turn(row: Mapping[str, Any]) -> Turn:
    content, elapsed_s = row.get("content") or "", row.get("elapsed_s") or 0.0
    if row["role"] == "assistant":
        # A turn that was counted as malformed stays so, though it might be mended today.
        read = parse_turn if (row.get("parse") or {}).get("error") else read_turn
        tokens = row.get("prompt_tokens"), row.get("completion_tokens")
        return AssistantTurn(content, read(content), row.get("finish_reason") or "stop", elapsed_s, *tokens)
    result = row.get("tool_result") or {}
    return ToolTurn(
        content,
        command=result.get("command") or "",
        exit_code=result.get("exit_code") or 0,
        timed_out=bool(result.get("timed_out")),
        truncated=bool(result.get("truncated")),
        route=result.get("route", ""),
        elapsed_s=elapsed_s,
        reranker=result.get("reranker", ""),
    )

"""The rules of the game, with no I/O. Asking, evaluation and training all drive this one object."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from grepseek.agent.length import Ruler
from grepseek.agent.model import Reply
from grepseek.agent.payload import Payload
from grepseek.agent.trajectory import AssistantTurn, StopReason, ToolTurn, Trajectory, Turn
from grepseek.agent.wire import QUESTION_PREFIX, Message, ParsedTurn, parse_turn, restore_opening_tag
from grepseek.search.result import DEFAULT_TIMEOUT, EXIT_REFUSED, Result

if TYPE_CHECKING:
    from tokenizers import Tokenizer

BUDGET_NOTICE = "No more searches can be run. Give your best answer now, in <answer> tags."
FORMAT_REMINDER = (
    'End the turn with <tool_call>{"name": "shell", "arguments": {"command": "..."}}</tool_call> '
    "or with <answer>...</answer>."
)


@dataclass(frozen=True, slots=True, kw_only=True)
class Rules:
    """The limits of an episode. The defaults are the paper's."""

    max_turns: int = 6
    """Assistant turns. A call in the last one is not run, since nothing would read its result."""
    tool_max_tokens: int = 2048
    tool_timeout: float = DEFAULT_TIMEOUT
    context_tokens: int = 16384
    """Only times the budget notice. Whoever runs the model reports a real overflow."""
    assist: bool = False
    brief: bool = False
    """Tool messages hold only the output and any fault."""
    strict: bool = False
    """End at the first malformed turn, as in RL, rather than at the second in a row."""

    @property
    def tool_max_bytes(self) -> int:
        """How much output to read: several times what the token cap can hold of ordinary text."""
        return max(16 * self.tool_max_tokens, 32 << 10)

    def payload(self, command: str, result: Result, ruler: Ruler) -> Payload:
        return Payload.of(
            command,
            result,
            assisted=self.assist,
            ruler=ruler,
            max_tokens=self.tool_max_tokens,
            brief=self.brief,
        )


class Episode:
    """One question. Until `stop_reason` is set, give `take_turn` the model's reply to `messages`,
    and whenever that returns a command, give `take_result` its result.
    """

    def __init__(
        self,
        question: str,
        system_prompt: str,
        rules: Rules | None = None,
        tokenizer: "Tokenizer | None" = None,
    ) -> None:
        self.question = question
        self.rules = rules or Rules()
        self.messages: list[Message] = [
            {"role": "system", "content": system_prompt},
            {"role": "user", "content": QUESTION_PREFIX + question},
        ]
        self.turns: list[Turn] = []
        self.stop_reason: StopReason | None = None
        self.answer: str | None = None
        self.error: str | None = None
        self._ruler = Ruler(tokenizer)
        self._command: str | None = None
        self._turns_left = self.rules.max_turns
        self._last_was_malformed = False
        self._context_used = 0
        self._messages_counted = 0

    def take_turn(self, reply: Reply | str, elapsed_s: float = 0.0) -> str | None:
        """Record an assistant turn, and return the command to run.

        None means that the episode has stopped, or that the turn was malformed and `messages`
        now ends with a tool message that says so.
        """
        if self.stop_reason is not None or self._command is not None:
            raise RuntimeError("the episode is not waiting for an assistant turn")
        reply = Reply(reply) if isinstance(reply, str) else reply
        content = restore_opening_tag(reply.content)
        if reply.finish_reason == "length" and not content.lstrip().startswith("<think>"):
            # The prompt may have opened the reasoning, and then a tag in this text is no action.
            content = f"<think>\n{content}"
        parsed = parse_turn(content)
        self._append("assistant", AssistantTurn(content, parsed, reply.finish_reason, elapsed_s))
        self._turns_left -= 1
        if reply.context_used is not None:
            self._context_used, self._messages_counted = reply.context_used, len(self.messages)

        if parsed.answer is not None:
            self.answer = parsed.answer
            self.stop(StopReason.ANSWER)
        elif parsed.error is not None and (self.rules.strict or self._last_was_malformed):
            self.stop(StopReason.MALFORMED_TURN, f"the model's turn was malformed: {parsed.error}")
        elif self._turns_left <= 0:
            self.stop(StopReason.MAX_TURNS)
        elif parsed.error is not None:
            stderr = f"format error: {parsed.error}. {FORMAT_REMINDER}"
            self._respond("", Result(stderr=stderr.encode(), exit_code=EXIT_REFUSED), 0.0)
        else:
            self._command = parsed.command
        self._last_was_malformed = parsed.error is not None
        return self._command

    def take_result(self, result: Result, elapsed_s: float = 0.0) -> Message:
        """Record the result of the last command, and return the tool message added to `messages`."""
        if self._command is None:
            raise RuntimeError("the episode is not waiting for a result")
        command, self._command = self._command, None
        self._respond(command, result, elapsed_s)
        return self.messages[-1]

    def stop(self, reason: StopReason, error: str | None = None) -> None:
        """End the episode. The driver calls this for what only it can see, such as a full context."""
        self.stop_reason, self.error, self._command = reason, error, None

    def trajectory(self, total_time_s: float = 0.0) -> Trajectory:
        if self.stop_reason is None:
            raise RuntimeError("the episode has not stopped")
        return Trajectory(
            self.question,
            self.answer,
            self.stop_reason,
            self.error,
            self.turns,
            self.messages,
            mode="assisted" if self.rules.assist else "exact",
            tool_output_unit=self._ruler.unit,
            total_time_s=total_time_s,
        )

    def _respond(self, command: str, result: Result, elapsed_s: float) -> None:
        rules = self.rules
        payload = rules.payload(command, result, self._ruler)
        if rules.assist and (self._turns_left == 1 or self._context_is_nearly_full(payload)):
            payload = payload.with_notice(BUDGET_NOTICE)
        turn = ToolTurn(
            payload.render(),
            command,
            exit_code=result.exit_code,
            timed_out=result.timed_out,
            truncated=payload.truncated,
            route=result.route,
            elapsed_s=elapsed_s,
            result=result,
        )
        self._append("tool", turn)

    def _context_is_nearly_full(self, payload: Payload) -> bool:
        """Whether one more search, with a turn either side of it, might not fit."""
        uncounted = self.messages[self._messages_counted :]
        self._context_used += sum(self._ruler.count(message["content"]) for message in uncounted)
        self._messages_counted = len(self.messages)
        used = self._context_used + self._ruler.count(payload.render())
        two_turns = self.rules.context_tokens // 8
        return used + self.rules.tool_max_tokens + two_turns > self.rules.context_tokens

    def _append(self, role: str, turn: Turn) -> None:
        self.turns.append(turn)
        self.messages.append({"role": role, "content": turn.content})


def answer_if_well_formed(messages: Iterable[Message]) -> str | None:
    """The format gate: the answer of a conversation that is any number of (think, call, response)
    rounds, then think and answer, and nothing else. Otherwise None.

    Only assistant turns are parsed, so tags in the question or the corpus neither earn nor cost.
    """
    last: ParsedTurn | None = None
    awaiting_response = False
    for message in messages:
        role = message["role"]
        if last is None and role in ("system", "user"):
            continue
        answered = last is not None and last.answer is not None
        if answered or role != ("tool" if awaiting_response else "assistant"):
            return None
        if role == "assistant":
            last = parse_turn(message["content"])
            if not last.well_formed:
                return None
        awaiting_response = role == "assistant"
    return None if last is None else last.answer

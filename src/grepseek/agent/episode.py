"""The rules of the game, with no I/O. Asking, evaluation and training all drive this one object."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from grepseek.agent.dialects import dialect_of
from grepseek.agent.dialects.general.json_turns import in_text_format, json_request
from grepseek.agent.evidence.marks import citations_in
from grepseek.agent.tool_message import ToolMessage
from grepseek.agent.trajectory import (
    FAILURES,
    SENT_BACK,
    AssistantTurn,
    StopReason,
    ToolTurn,
    Trajectory,
    Turn,
    declines,
)
from grepseek.models import (
    DEFAULTS,
    QUESTION_PREFIX,
    Action,
    Message,
    ParsedTurn,
    Reply,
    Request,
    Ruler,
    Settings,
    Tool,
    ToolCall,
    inline,
    parse_turn,
    read_calls,
    read_turn,
    restore_opening_tag,
    split_reasoning,
    text_of,
)
from grepseek.search import EXIT_REFUSED, LONGEST_QUESTION, MOST_SHOWN, NO_FOCUS, Focus, Result

if TYPE_CHECKING:
    from tokenizers import Tokenizer

_HOW_TO_CALL = {
    "text": 'End the turn with <tool_call>{"name": "shell", "arguments": {"command": "..."}}</tool_call>',
    "native": "End the turn with a call of one of your functions, with its required argument,",
    "json": "Reply with one short line of JSON, with a search",
}
_CUT_SHORT = "it was cut short, by the context or a cap on its tokens"
_MOST_CALLS = 16
_log = logging.getLogger(__name__)


class Episode:
    """One question. Until `stop_reason` is set, give `take_result` the result of each of `commands`, in
    order, and when there are none, give `take_turn` the model's reply to `conversation`.

    A `strict` episode, as in RL, mends no turn and ends at the first malformed one. Any other ends at
    the second in a row. `history` holds the earlier questions of a conversation.
    """

    def __init__(
        self,
        question: str,
        settings: Settings = DEFAULTS,
        tokenizer: "Tokenizer | None" = None,
        *,
        strict: bool = False,
        history: Sequence[Trajectory] = (),
    ) -> None:
        self.question = question
        self.settings = settings
        self.messages: list[Message] = [
            {"role": "system", "content": settings.system_prompt},
            {"role": "user", "content": QUESTION_PREFIX + question},
        ]
        self.turns: list[Turn] = []
        self.stop_reason: StopReason | None = None
        self.answer: str | None = None
        self.error: str | None = None
        self._strict = strict
        self._history = [earlier for earlier in history if earlier.answer]
        self._ruler = Ruler(tokenizer)
        self.dialect = dialect_of(settings)(question, settings, self._ruler, self._history)
        self._waiting = [ToolCall(command) for command in self.dialect.opening_commands()]
        self._shown: list[str] = []
        self._unmended: str | None = None
        self._was_refused = self._must_search = False
        self._turns_left = settings.max_turns
        self._last_was_malformed = False
        self._context_used = 0
        self._messages_counted = 0
        if opening := self.dialect.opening_turn():
            self.take_turn(opening)

    @property
    def conversation(self) -> list[Message]:
        """`messages`, with those of the earlier questions after the system prompt."""
        earlier = [each for past in self._history for each in past.messages if each["role"] != "system"]
        return [self.messages[0], *earlier, *self.messages[1:]]

    @property
    def commands(self) -> list[str]:
        """Those that wait for a result. Only native calls and opening searches come several at once."""
        return [call.command for call in self._waiting if call.command is not None]

    @property
    def focus(self) -> Focus:
        """What the next search is ranked by."""
        return focus_of(self.question, self._shown, self.settings)

    @property
    def action(self) -> Action | None:
        """What the next turn is held to, by a server that can do that. None leaves the model free."""
        if not self.dialect.holds_to_the_format:
            return None
        if self._turns_left == 1:
            return "answer"
        is_new = not (self.turns or self._history)
        return "call" if is_new or self._must_search else "either"

    def request(self, messages: Sequence[Message], tools: Sequence[Tool]) -> Request:
        """For the next turn. `messages` are `conversation`, or as much of it as fits the context."""
        if self.settings.tool_format == "json":
            citable, is_to_search = self.dialect.citable, self.action == "call"
            return json_request(messages, self.settings, tools, citable, is_to_search=is_to_search)
        offered = tools if self.settings.tool_format == "native" else ()
        return Request(messages, self.settings, self.action, tools=offered)

    def use(self, settings: Settings) -> None:
        """Carry on in another tool format, with its prompt."""
        self.settings = self.dialect.settings = settings
        self.messages[0] = {"role": "system", "content": settings.system_prompt}

    def take_turn(self, reply: Reply | str, elapsed_s: float = 0.0) -> str | None:
        """Record an assistant turn, and return the first command to run.

        None means that the episode has stopped, or that the turn was malformed or its answer was sent
        back, and `messages` now ends with a tool message that says why.
        """
        if self.stop_reason is not None or self._waiting:
            raise RuntimeError("the episode is not waiting for an assistant turn")
        reply = Reply(reply) if isinstance(reply, str) else reply
        message, parsed, calls = self._read(reply)
        written = (
            reply.context_used - reply.prompt_tokens if reply.context_used and reply.prompt_tokens else None
        )
        turn = AssistantTurn(
            message["content"], parsed, reply.finish_reason, elapsed_s, reply.prompt_tokens, written
        )
        self.turns.append(turn)
        self.messages.append(message)
        self._turns_left -= 1
        if reply.context_used is not None:
            self._context_used, self._messages_counted = reply.context_used, len(self.messages)

        if parsed.answer is not None:
            self._take_answer(parsed.answer)
        elif parsed.error is not None and (self._strict or self._last_was_malformed):
            self.stop(StopReason.MALFORMED_TURN, f"the model's turn was malformed: {parsed.error}")
        elif self._turns_left <= 0:
            self.stop(StopReason.MAX_TURNS)
        else:
            self._waiting = calls
            self._answer_unreadable_calls()
        self._last_was_malformed = parsed.error is not None
        return next(iter(self.commands), None)

    def take_result(self, result: Result, elapsed_s: float = 0.0) -> Message:
        """Record the result of the first of `commands`, and return the tool message added to `messages`."""
        if not self._waiting:
            raise RuntimeError("the episode is not waiting for a result")
        self._must_search = False
        message = self._respond(result, elapsed_s)
        self._answer_unreadable_calls()
        return message

    def stop(self, reason: StopReason, error: str | None = None) -> None:
        """End the episode. The driver calls this for what only it can see, such as a full context."""
        if self.answer is None and self._unmended is not None:
            if reason in FAILURES:
                _log.warning("the answer could not be mended: %s", error)
            self.answer, reason, error = self._unmended, StopReason.ANSWER, None
        self.stop_reason, self.error, self._waiting = reason, error, []

    def trajectory(self, total_time_s: float = 0.0) -> Trajectory:
        if self.stop_reason is None:
            raise RuntimeError("the episode has not stopped")
        trajectory = Trajectory(
            self.question,
            self.answer,
            self.stop_reason,
            self.error,
            self.turns,
            self.messages,
            mode=self.settings.mode,
            tool_output_unit=self._ruler.unit,
            total_time_s=total_time_s,
            tool_format=self.settings.tool_format,
        )
        return self.dialect.finish(trajectory)

    @property
    def _results(self) -> list[ToolTurn]:
        return [turn for turn in self.turns if isinstance(turn, ToolTurn) and turn.command]

    def _take_answer(self, written: str) -> None:
        answer = self.dialect.with_citations(written)
        if self._unmended is not None and not (any(citations_in(answer)) or declines(answer)):
            # An apology, or nothing at all, must not take the place of an answer that cites its sources.
            self.stop(StopReason.ANSWER)
        elif refusal := self.dialect.refuses(answer, self._results):
            if self._was_refused or self._turns_left <= 0:
                self.stop(StopReason.MALFORMED_TURN, "the model gave up before any search had been run")
            else:
                self._was_refused = self._must_search = True
                self._send_back(refusal)
        elif self._turns_left > 1 and (reason := self.dialect.asks_to_search_on(answer)):
            self._must_search = True
            self._send_back(reason)
        elif self._turns_left > 0 and (faults := self.dialect.asks_to_mend(answer, self._results)):
            self._unmended = None if declines(answer) else answer
            self._send_back(faults)
        else:
            self.answer = answer
            self.stop(StopReason.NOT_FOUND if declines(answer) else StopReason.ANSWER)

    def _send_back(self, reason: str) -> None:
        self._waiting = [ToolCall(None)]
        stderr = reason.encode(errors="replace")
        self._respond(Result(stderr=stderr, exit_code=EXIT_REFUSED, route=SENT_BACK), 0.0)

    def _read_json(self, reply: Reply) -> tuple[Message, ParsedTurn, list[ToolCall]]:
        written = restore_opening_tag(reply.content)
        content = in_text_format(written, self.dialect.citable if self.settings.cite else None, self.question)
        if content is None:
            error = _CUT_SHORT if reply.finish_reason == "length" else "it is not JSON of the form asked for"
            return {"role": "assistant", "content": written}, ParsedTurn(error=error), [ToolCall(None)]
        parsed, native = parse_turn(content), {"role": "assistant", "content": split_reasoning(written)[1]}
        return {"role": "assistant", "content": content, "native": native}, parsed, [ToolCall(parsed.command)]

    def _read(self, reply: Reply) -> tuple[Message, ParsedTurn, list[ToolCall]]:
        if self.settings.tool_format == "json":
            return self._read_json(reply)
        native, calls = None, list[ToolCall]()
        content = reply.content
        if reply.message is not None and self.settings.tool_format == "native":
            native, calls = read_calls(reply.message)
            content = inline(native)
        content = restore_opening_tag(content)
        cut_short = reply.finish_reason == "length"
        if cut_short and self._reasons_in_tags and not content.lstrip().startswith("<think>"):
            # The prompt may have opened the reasoning, and then a tag in this text is no action.
            content = f"<think>\n{content}"
        parsed = parse_turn(content) if self._strict else read_turn(content, cut_short=cut_short)
        message: Message = {"role": "assistant", "content": content}
        if calls:
            calls = calls[:_MOST_CALLS] + [ToolCall(None, call.id) for call in calls[_MOST_CALLS:]]
            first = next((call.command for call in calls if call.command), None)
            parsed = replace(
                parsed, command=first, answer=None, error=None if first else "the call is unreadable"
            )
        elif cut_short and parsed.error and not self._strict:
            parsed = replace(parsed, error=_CUT_SHORT)
        if native and (calls or (parsed.answer and text_of(native.get("content")).strip())):
            message["native"] = native
        return message, parsed, calls or [ToolCall(parsed.command)]

    @property
    def _reasons_in_tags(self) -> bool:
        return (
            self.settings.tool_format == "text"
            and not self.settings.cite
            and self.settings.think is not False
        )

    def _answer_unreadable_calls(self) -> None:
        while self._waiting and self._waiting[0].command is None:
            last = next(turn for turn in reversed(self.turns) if isinstance(turn, AssistantTurn))
            cause = (
                last.parsed.error or f"the call is unreadable, or past the {_MOST_CALLS} that a turn may make"
            )
            answer = self.dialect.answer_form
            stderr = f"format error: {cause}. {_HOW_TO_CALL[self.settings.tool_format]} or with {answer}."
            self._respond(Result(stderr=stderr.encode(), exit_code=EXIT_REFUSED), 0.0)

    def _respond(self, result: Result, elapsed_s: float) -> Message:
        call = self._waiting.pop(0)
        command = call.command or ""
        message = self.dialect.tool_message(command, result)
        if self.settings.assist:
            self._shown += message.keys_shown(result)
        if message.assisted and not self._waiting and self._must_answer(message):
            message = message.with_notice(self.dialect.budget_notice)
        turn = ToolTurn(
            message.render(),
            command,
            exit_code=result.exit_code,
            timed_out=result.timed_out,
            truncated=message.truncated,
            route=result.route,
            elapsed_s=elapsed_s,
            result=result,
            reranker=result.reranker,
            lines_shown=message.lines,
        )
        self.turns.append(turn)
        self.messages.append(
            {"role": "tool", "content": turn.content} | ({"call_id": call.id} if call.id else {})
        )
        return self.messages[-1]

    def _must_answer(self, message: ToolMessage) -> bool:
        """Whether the next turn is the last, or one more search with a turn either side might not fit."""
        if self._turns_left == 1 or self.dialect.drops_old_results:
            return self._turns_left == 1
        uncounted = self.messages[self._messages_counted :]
        self._context_used += sum(self._ruler.count(each["content"]) for each in uncounted)
        self._messages_counted = len(self.messages)
        used = self._context_used + self._ruler.count(message.render())
        two_turns = self.settings.context_tokens // 8
        return used + self.settings.tool_max_tokens + two_turns > self.settings.context_tokens


def focus_of(question: str, shown: Sequence[str], settings: Settings) -> Focus:
    """`shown` has the keys of the passages so far, the newest last."""
    if not settings.assist:
        return NO_FOCUS
    return Focus.of(question[:LONGEST_QUESTION], shown[-MOST_SHOWN:], settings.rerank)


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

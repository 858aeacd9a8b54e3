"""Getting an episode's next turn, in a form that the model's server can hold and in a size that fits."""

import logging
import threading
from collections.abc import Callable, Sequence
from dataclasses import replace

from grepseek.agent.context_window import ContextWindow, newest_results
from grepseek.agent.episode import Episode
from grepseek.base import ModelError, setting
from grepseek.models import (
    ContextOverflow,
    FormatRefused,
    Message,
    Model,
    ModelDescription,
    Reply,
    Request,
    Ruler,
    Settings,
)

_GREETING = ({"role": "system", "content": "Be brief."}, {"role": "user", "content": "Hello."})
_log = logging.getLogger(__name__)


class TurnRequester:
    """Asks the model for each turn. An agent's episodes share one, so a server's habits are learned once.

    `in_other_format` gives the settings to fall back on, or None if the user has fixed the format.
    """

    def __init__(
        self,
        model: Model,
        description: ModelDescription,
        settings: Settings,
        ruler: Ruler,
        in_other_format: Callable[[Settings], Settings | None],
    ) -> None:
        self.settings = settings
        """The settings that the next episode starts with. They change if the server refuses a format."""
        self._model = model
        self._description = description
        self._ruler = ruler
        self._in_other_format = in_other_format
        self._context_tokens = settings.chosen().get("context_tokens")
        self._has_called = False
        self._shows_results = not description.may_lose_text
        self._shows_tools = description.states_limits
        self._said: set[str] = set()
        self._lock = threading.Lock()
        self._last_window = self.window()

    def window(self) -> ContextWindow:
        return ContextWindow(self._ruler, self._context_tokens, self.settings.max_tokens_per_turn)

    def next_turn(
        self, episode: Episode, window: ContextWindow, request: Callable[[Sequence[Message]], Request]
    ) -> Reply:
        window.follow(self._last_window, episode.conversation)
        try:
            return self._fitted_turn(episode, window, request)
        except FormatRefused as refusal:
            first = episode.settings
            if (other := self._in_other_format(first)) is None:
                raise
            episode.use(other)
            try:
                reply = self._fitted_turn(episode, window, request)
            except ModelError as error:
                episode.use(first)
                raise type(error)(
                    f"{refusal}. With {setting('tool_format', other.tool_format)}: {error}"
                ) from error
            self._say("format", f"changing to {setting('tool_format', other.tool_format)}, since {refusal}")
            # A format that has worked before has only slipped, so the next question tries it again.
            if not self._has_called:
                self.settings = other
            return reply

    def _fitted_turn(
        self, episode: Episode, window: ContextWindow, request_for: Callable[[Sequence[Message]], Request]
    ) -> Reply:
        while True:
            may_drop, conversation = episode.dialect.drops_old_results, episode.conversation
            sent = window.fit(conversation) if may_drop else conversation
            request = request_for(sent)
            try:
                reply = self._model.respond(_with_cap_that_fits(request, window) if may_drop else request)
            except ContextOverflow as overflow:
                if may_drop and window.shrink(conversation, sent):
                    self._say_of_context(
                        "the conversation outgrew the model's context, so results are dropped"
                    )
                    continue
                raise ContextOverflow(self._with_remedy(str(overflow))) from overflow
            if self._description.may_lose_text and window.counts(sent, reply):
                if self._template_drops_results(request, reply, window):
                    self._say(
                        "role", "the model's chat template drops tool messages, so results go as the user's"
                    )
                    self.settings = self.settings.but(results_role="user")
                    episode.use(episode.settings.but(results_role="user"))
                    continue
                if not self._description.states_limits and window.was_cut(sent, reply):
                    cut = f"the server silently cut the conversation to {reply.prompt_tokens:,} tokens"
                    if may_drop and window.shrink(conversation, sent):
                        self._say_of_context(f"{cut}, so results are dropped in place of the question")
                        continue
                    raise ContextOverflow(self._with_remedy(cut))
                self._check_tool_is_shown(request, reply)
            if sent != conversation and window.is_short_of_room(conversation):
                self._say_of_context("results are dropped to fit the model's context")
            window.learn(sent, reply)
            self._last_window = window
            episode.dialect.was_sent(newest_results(sent))
            self._has_called |= _ends_with_answered_call(sent) and request.settings == self.settings
            return reply

    def _template_drops_results(self, request: Request, reply: Reply, window: ContextWindow) -> bool:
        """Some chat templates leave out a tool message that answers no native call, and raise nothing."""
        settings, sent = request.settings, request.messages
        at_risk = settings.tool_format == "text" and settings.results_role == "tool"
        if self._shows_results or not at_risk or not _ends_with_answered_call(sent):
            return False
        if not window.shows_results(sent, reply):
            emptied = replace(request, messages=[*sent[:-1], {**sent[-1], "content": "{}"}])
            if self._tokens_read(emptied) == reply.prompt_tokens:
                return True
        self._shows_results = True
        return False

    def _check_tool_is_shown(self, request: Request, reply: Reply) -> None:
        """A template with no place for tools leaves the model to answer a new question from memory."""
        if self._shows_tools or not request.tools or self._has_called:
            return
        if "<tool_call>" in reply.content or _ends_with_answered_call(request.messages):
            return
        # The conversation itself would take a laptop seconds to read again.
        offered = replace(request, messages=_GREETING)
        read = self._tokens_read(offered)
        # A server whose count never changes would seem to ignore the tools too.
        if read not in (None, reply.prompt_tokens) and read == self._tokens_read(replace(offered, tools=())):
            raise FormatRefused("the model's chat template does not show it the search tools")
        self._shows_tools = True

    def _tokens_read(self, request: Request) -> int | None:
        one_token = request.settings.but(max_tokens_per_turn=1)
        probe = Request(request.messages, one_token, cancel=request.cancel, tools=request.tools)
        try:
            return self._model.respond(probe).prompt_tokens
        except ModelError:
            return None

    def _with_remedy(self, problem: str) -> str:
        remedy = self._description.raising_context
        return f"{problem.rstrip('.')}. {remedy}" if remedy else problem

    def _say_of_context(self, problem: str) -> None:
        self._say("context", self._with_remedy(problem))

    def _say(self, topic: str, message: str) -> None:
        with self._lock:
            if topic not in self._said:
                self._said.add(topic)
                _log.warning("%s", message)


def _ends_with_answered_call(messages: Sequence[Message]) -> bool:
    """A search that was run before the model's first turn is no call, and is sent as part of the question."""
    results = len(newest_results(messages))
    return 0 < results < len(messages) and messages[-results - 1]["role"] == "assistant"


def _with_cap_that_fits(request: Request, window: ContextWindow) -> Request:
    """vLLM refuses a cap that is more than what is left of the context, however short the turn would be."""
    cap, left = request.settings.max_tokens_per_turn, window.left_for_a_turn(request.messages)
    if cap and left and left < cap:
        return replace(request, settings=request.settings.but(max_tokens_per_turn=left))
    return request

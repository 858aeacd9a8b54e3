"""The agent: a model and a searcher, taking turns in an episode."""

import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import replace
from pathlib import Path
from time import perf_counter
from typing import TYPE_CHECKING, Literal, Self

from grepseek.agent import evidence
from grepseek.agent.checking import checked, without_guess
from grepseek.agent.context_window import ContextWindow
from grepseek.agent.dialects import dialect_of
from grepseek.agent.episode import Episode
from grepseek.agent.prompt import default_system_prompt, may_browse, offered_tools
from grepseek.agent.resolve import resolve_settings
from grepseek.agent.streaming import StreamedTurn
from grepseek.agent.trajectory import FAILURES, AssistantTurn, StopReason, ToolTurn, Trajectory, Turn
from grepseek.agent.turn_requests import TurnRequester
from grepseek.base import GrepSeekError, check_cancelled, map_unordered
from grepseek.corpus import run_typed
from grepseek.models import (
    DEFAULTS,
    ContextOverflow,
    Message,
    OnText,
    Replier,
    Request,
    Ruler,
    Settings,
    ToolFormat,
    as_model,
    load_tokenizer,
    open_model,
)
from grepseek.search import (
    NO_FOCUS,
    Focus,
    OpenCorpus,
    Query,
    Result,
    Searcher,
    as_corpus,
    unread_about,
    with_unread,
)

if TYPE_CHECKING:
    from tokenizers import Tokenizer


class Agent:
    """Answers questions from a corpus. `ask` is safe to call from many threads.

    Args:
        corpus: What to search, from `open_corpus`.
        model: A name as for `open_model`, such as "ollama:qwen3.5", or any object with a `reply` method.
            None is your default model, or else the tiny one.
        cite: Answer in prose that cites numbered passages, and never guess.
        assist: Tolerate other spellings and rank the results. It is on when citing.
        rerank: Have a small cross-encoder reorder the best matches of each assisted search.
        brief: Show the model only a command's output and any fault.
        dialect: "general" gives the model every help, and "paper" only what a trained one expects. By
            default a model is general if it cites or is assisted, unless it is trained or has your prompt.
        tool_format: "text", "native" or "json". By default it suits the model, and changes if refused.
        think: Whether a model that can reason before each turn does. By default one on a desktop does not.
        system_prompt: Text to use in place of ours.
        tokenizer: A tokenizer, or its name or path, to measure output with. The default is the model's.
        max_turns, tool_max_tokens, tool_timeout, context_tokens: The limits of an episode.
        temperature, top_p, max_tokens_per_turn: How to sample. A server is sent only those that are set.
        defaults: `Settings` for whatever neither these arguments nor the model's own record chose.

    A model that was trained to search has the prompt, mode and limits of its training, unless they are
    given. `settings` shows the outcome.

    Example:
        >>> agent = Agent(open_corpus("notes"), "ollama:qwen3.5", cite=True)
        >>> agent.ask("When does the lease end?").answer
    """

    def __init__(
        self,
        corpus: Searcher,
        model: Replier | str | Path | None = None,
        *,
        cite: bool | None = None,
        assist: bool | None = None,
        rerank: bool | None = None,
        brief: bool | None = None,
        dialect: Literal["general", "paper"] | None = None,
        tool_format: ToolFormat | None = None,
        think: bool | None = None,
        system_prompt: str | None = None,
        tokenizer: "Tokenizer | str | Path | None" = None,
        max_turns: int | None = None,
        tool_max_tokens: int | None = None,
        tool_timeout: float | None = None,
        context_tokens: int | None = None,
        temperature: float | None = None,
        top_p: float | None = None,
        max_tokens_per_turn: int | None = None,
        defaults: Settings = DEFAULTS,
    ) -> None:
        self.corpus, self._corpus = corpus, as_corpus(corpus)
        if dialect not in (None, "general", "paper"):
            raise GrepSeekError(f'dialect is {dialect!r}: it should be "general" or "paper"')
        tokenizer = str(tokenizer) if isinstance(tokenizer, Path) else tokenizer
        self._given = Settings.of(
            cite=cite,
            assist=assist,
            rerank=rerank,
            brief=brief,
            general=None if dialect is None else dialect == "general",
            tool_format=tool_format,
            think=think,
            system_prompt=system_prompt,
            tokenizer=tokenizer if isinstance(tokenizer, str) else None,
            max_turns=max_turns,
            tool_max_tokens=tool_max_tokens,
            tool_timeout=tool_timeout,
            context_tokens=context_tokens,
            temperature=temperature,
            top_p=top_p,
            max_tokens_per_turn=max_tokens_per_turn,
        )
        self._tokenizer = load_tokenizer(tokenizer) if isinstance(tokenizer, str) else tokenizer
        self._defaults = defaults
        self._stored = DEFAULTS
        model = str(model) if isinstance(model, Path) else model
        self._model = open_model(model) if model is None or isinstance(model, str) else model
        self._resolve()

    @property
    def model(self) -> Replier:
        return self._model

    @property
    def tool_output_unit(self) -> str:
        """What the limit on a command's output counts: "tokens", or "characters" with no tokenizer."""
        return self._ruler.unit

    @property
    def settings(self) -> Settings:
        """How the model is run."""
        return self._requester.settings

    @property
    def follows_up(self) -> bool:
        """Whether a chat should give it the earlier questions. A trained model has only ever seen one."""
        return dialect_of(self.settings).follows_up

    @property
    def streams_answer(self) -> bool:
        """Whether `on_text` is given the answer. One that may yet be withheld is known only at the end."""
        return not self.settings.checks_support and dialect_of(self.settings).streams_answer(self.settings)

    def with_settings(self, *, stored: Settings = DEFAULTS, defaults: Settings = DEFAULTS) -> Self:
        """This agent for a run, which has its own `defaults` and may have `stored` settings."""
        agent = copy(self)
        agent._stored, agent._defaults = stored, self._defaults.over(defaults)
        agent._resolve()
        return agent

    def ask(
        self,
        question: str,
        *,
        history: Sequence[Trajectory] = (),
        on_turn: Callable[[Turn], None] | None = None,
        on_text: OnText | None = None,
        cancel: threading.Event | None = None,
    ) -> Trajectory:
        """Run one episode. A failure of the model or the searcher is not raised: it is the stop reason.

        Args:
            question: What to answer.
            history: The trajectories of the earlier questions that this one follows.
            on_turn: Is given each turn when it is complete, without any answer that is yet to be checked.
            on_text: Is given each piece of text as the model writes it, and whether it is reasoning.
            cancel: Setting it from another thread ends the model's turn or the search, and raises
                `GrepSeekError`.
        """
        started = perf_counter()
        episode = Episode(question, self.settings, self._ruler.tokenizer, history=history)
        window = self._requester.window()
        is_checked, shown = self.settings.checks_support, 0
        if on_text and not self.streams_answer:
            # A model that is checked names its guess while it reasons.
            on_text = None if is_checked else _only_reasoning(on_text)
        while episode.stop_reason is None:
            self._step(episode, window, on_text, cancel)
            check_cancelled(cancel)
            if on_turn is not None:
                for turn in episode.turns[shown:]:
                    on_turn(without_guess(turn) if is_checked else turn)
            shown = len(episode.turns)
        trajectory = episode.trajectory()
        if is_checked and trajectory.stop_reason not in FAILURES:
            trajectory = checked(trajectory, self._corpus, self.settings, cancel)
        trajectory = replace(trajectory, total_time_s=perf_counter() - started)
        if history:
            trajectory = evidence.without_changed_sources(trajectory, history, self._corpus)
        if trajectory.stop_reason not in FAILURES:
            # A search server that has just gone must not cost the answer.
            with suppress(GrepSeekError):
                asked = " ".join([question, *(earlier.question for earlier in history[-1:])])
                trajectory = replace(trajectory, unread=unread_about(self._corpus.describe(), asked))
        return trajectory

    def _resolve(self) -> None:
        model = as_model(self.model)
        description = model.describe()
        settings = resolve_settings(
            description, self._corpus, self._given, stored=self._stored, defaults=self._defaults
        )
        tokenizer = self._tokenizer or model.tokenizer
        if tokenizer is None and settings.tokenizer:
            tokenizer = load_tokenizer(settings.tokenizer)
        self._ruler, self._browses = Ruler(tokenizer), may_browse(self._corpus, settings)
        self._tools = offered_tools(self._corpus, settings)
        self._requester = TurnRequester(model, description, settings, self._ruler, self._in_other_format)

    def _in_other_format(self, settings: Settings) -> Settings | None:
        if "tool_format" in self._given.chosen() or settings.tool_format == "json":
            return None
        was_native = settings.tool_format == "native"
        other = settings.but(tool_format="text" if was_native else "native")
        # A prompt that the model was trained with, or that the user wrote, is kept.
        is_ours = was_native or settings.system_prompt == default_system_prompt(self._corpus, settings)
        if is_ours and "system_prompt" not in self._given.chosen():
            return other.but(system_prompt=default_system_prompt(self._corpus, other))
        return other

    def _step(
        self, episode: Episode, window: ContextWindow, on_text: OnText | None, cancel: threading.Event | None
    ) -> None:
        """Run the waiting commands if there are any, or else get the model's next turn."""

        live = StreamedTurn(on_text) if on_text else None

        def request(messages: Sequence[Message]) -> Request:
            if live:
                live.start_again()
            return replace(episode.request(messages, self._tools), on_text=live, cancel=cancel)

        started, is_searching = perf_counter(), bool(episode.commands)
        try:
            if is_searching:
                self._search(episode, cancel)
            else:
                episode.take_turn(
                    self._requester.next_turn(episode, window, request), perf_counter() - started
                )
        except ContextOverflow as error:
            episode.stop(StopReason.CONTEXT_OVERFLOW, str(error))
        except GrepSeekError as error:
            episode.stop(StopReason.SEARCH_ERROR if is_searching else StopReason.MODEL_ERROR, str(error))
        except BrokenPipeError:
            raise  # Whoever read `on_text` has gone.
        except Exception as error:
            # One question's failure must not cost a run of thousands its other answers.
            episode.stop(StopReason.EXCEPTION, f"{type(error).__name__}: {error}")

    def _search(self, episode: Episode, cancel: threading.Event | None) -> None:
        # Opening searches run one by one, so that the second gives no passage that the first has shown.
        is_opening = not any(isinstance(turn, AssistantTurn) for turn in episode.turns)
        commands, focus = episode.commands[: 1 if is_opening else None], episode.focus

        def timed(index: int) -> tuple[int, tuple[Result, float]]:
            started = perf_counter()
            result = run_command(
                self._corpus, commands[index], episode.settings, focus, cancel, browses=self._browses
            )
            return index, (result, perf_counter() - started)

        # A lone command stays on this thread, where Ctrl-C can stop it.
        outcomes = dict(
            map_unordered(timed, range(len(commands)), len(commands)) if commands[1:] else [timed(0)]
        )
        for index in range(len(commands)):
            result, elapsed_s = outcomes[index]
            if not any(isinstance(turn, ToolTurn) and turn.command for turn in episode.turns):
                result = with_unread(result, self._corpus, episode.question)
            episode.take_result(result, elapsed_s)


def _only_reasoning(on_text: OnText) -> OnText:
    return lambda text, is_reasoning: on_text(text, True) if is_reasoning else None


def run_command(
    corpus: OpenCorpus,
    command: str,
    settings: Settings,
    focus: Focus = NO_FOCUS,
    cancel: threading.Event | None = None,
    *,
    browses: bool = False,
) -> Result:
    """Run a model's command within an episode's limits."""
    query = Query(command, settings.tool_timeout, settings.tool_max_bytes, settings.assist, focus, cancel)
    return run_typed(corpus, query, browses=browses)

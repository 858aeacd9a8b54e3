"""The agent: a model and a searcher, taking turns in an episode."""

from collections.abc import Callable
from dataclasses import replace
from time import perf_counter
from typing import TYPE_CHECKING

from grepseek.agent.default_model import DEFAULT_MODEL, check_can_search
from grepseek.agent.episode import Episode, Rules
from grepseek.agent.model import ContextOverflow, Model
from grepseek.agent.prompt import default_system_prompt
from grepseek.agent.sources import find_sources
from grepseek.agent.trained import trained_with
from grepseek.agent.trajectory import StopReason, Trajectory, Turn
from grepseek.errors import GrepSeekError
from grepseek.search.result import Result, Searcher

if TYPE_CHECKING:
    from tokenizers import Tokenizer

_PAPER = Rules()


class Agent:
    """Answers questions from a corpus. `ask` is safe to call from many threads.

    `model` is a `Model`, or the name or folder of a Hugging Face chat model to run in this process,
    or None for the tiny default.
    Tool output is measured with `tokenizer`, or else the model's own, or else in characters.
    A model from `grepseek train` has the prompt, mode and limits that it was trained with, unless they
    are given. Any other has our prompt, exact search and the paper's limits.
    """

    def __init__(
        self,
        corpus: Searcher,
        model: Model | str | None = None,
        *,
        assist: bool | None = None,
        brief: bool | None = None,
        system_prompt: str | None = None,
        tokenizer: "Tokenizer | None" = None,
        max_turns: int | None = None,
        tool_max_tokens: int | None = None,
        tool_timeout: float = _PAPER.tool_timeout,
        context_tokens: int | None = None,
    ) -> None:
        if model is None or isinstance(model, str):
            from grepseek.agent.local_model import LocalModel

            model = LocalModel(model or DEFAULT_MODEL)
        name = getattr(model, "name", None)
        check_can_search(name, corpus)
        if context_tokens is None:
            context_tokens = getattr(model, "context_tokens", _PAPER.context_tokens)
        trained = trained_with(name)
        usual = trained or _PAPER
        self.corpus = corpus
        self.model = model
        self.rules = Rules(
            max_turns=usual.max_turns if max_turns is None else max_turns,
            tool_max_tokens=usual.tool_max_tokens if tool_max_tokens is None else tool_max_tokens,
            tool_timeout=tool_timeout,
            context_tokens=context_tokens,
            assist=usual.assist if assist is None else assist,
            brief=usual.brief if brief is None else brief,
        )
        if system_prompt is None:
            system_prompt = trained.system_prompt if trained else default_system_prompt(corpus, self.rules)
        self.system_prompt = system_prompt
        self._tokenizer = getattr(model, "tokenizer", None) if tokenizer is None else tokenizer

    def ask(self, question: str, *, on_turn: Callable[[Turn], None] | None = None) -> Trajectory:
        """Run one episode, showing `on_turn` each turn as it happens.

        A failure of the model or of the searcher is not raised: it is the trajectory's stop reason.
        """
        started = perf_counter()
        episode = Episode(question, self.system_prompt, self.rules, self._tokenizer)
        command = None
        while episode.stop_reason is None:
            shown = len(episode.turns)
            command = self._step(episode, command)
            if on_turn is not None:
                for turn in episode.turns[shown:]:
                    on_turn(turn)
        trajectory = episode.trajectory(perf_counter() - started)
        if not trajectory.answer:
            return trajectory
        return replace(trajectory, sources=find_sources(trajectory.answer, trajectory.turns, self.corpus))

    def _step(self, episode: Episode, command: str | None) -> str | None:
        """Run the waiting command if there is one, or else get the model's next turn and its command."""
        started = perf_counter()
        try:
            if command is None:
                reply = self.model.reply(episode.messages)
                return episode.take_turn(reply, perf_counter() - started)
            result = run_command(self.corpus, command, self.rules)
            episode.take_result(result, perf_counter() - started)
        except ContextOverflow as error:
            episode.stop(StopReason.CONTEXT_OVERFLOW, str(error))
        except GrepSeekError as error:
            episode.stop(StopReason.MODEL_ERROR if command is None else StopReason.SEARCH_ERROR, str(error))
        except Exception as error:
            # One question's failure must not cost a run of thousands its other answers.
            episode.stop(StopReason.EXCEPTION, f"{type(error).__name__}: {error}")
        return None


def run_command(searcher: Searcher, command: str, rules: Rules) -> Result:
    """Run a model's command within an episode's limits."""
    return searcher.run(
        command, timeout=rules.tool_timeout, max_bytes=rules.tool_max_bytes, assist=rules.assist
    )

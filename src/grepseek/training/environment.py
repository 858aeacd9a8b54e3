"""The search game for other people's trainers: text in, text and a reward out."""

import asyncio
import os
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from copy import copy
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any, Self

from pydantic import ValidationError

from grepseek.agent import Episode, resolve_settings
from grepseek.base import GrepSeekError
from grepseek.models import Message, ModelDescription, Reply, Settings, for_counting, load_tokenizer
from grepseek.search import Searcher, as_corpus
from grepseek.training.inputs import PAPER_FORMAT, StrPath
from grepseek.training.recipe import Metric, RewardSettings
from grepseek.training.rewards import reward_of
from grepseek.training.rollout import SEARCH_THREADS, run_search, take_turn

if TYPE_CHECKING:
    from tokenizers import Tokenizer


@dataclass(frozen=True, slots=True)
class Step:
    """What `reset` or `step` gives back."""

    messages: list[Message]
    """What to add to the conversation: first the prompt and the question, and later a search's result."""
    done: bool = False
    reward: float | None = 0.0
    """It is 0 until the end. None means that the search failed: leave the episode out of its group."""
    stop_reason: str | None = None
    error: str | None = None


class Environment:
    """Plays one episode at a time, by the rules of `train_grpo`. `spawn` gives another at no cost.

    Args:
        corpus: What to search, from `open_corpus`, or any `Searcher`.
        model: The folder or name of a trained model, whose prompt, mode and limits are then the defaults.
        assist, brief, system_prompt, max_turns, tool_max_tokens, tool_timeout: As for `Agent`. The defaults
            are the paper's.
        tokenizer: The policy's, from tokenizers or transformers, or its name or path, to measure output with.
        metric, length_penalty: As for `reward`.

    Example:
        >>> environment = Environment(open_corpus("notes"), assist=True)
        >>> conversation = environment.reset("When does the lease end?", ["March 2027"]).messages
        >>> step = environment.step(my_policy(conversation))
    """

    def __init__(
        self,
        corpus: Searcher,
        model: StrPath | None = None,
        *,
        assist: bool | None = None,
        brief: bool | None = None,
        system_prompt: str | None = None,
        max_turns: int | None = None,
        tool_max_tokens: int | None = None,
        tool_timeout: float | None = None,
        tokenizer: Any = None,
        metric: Metric = "f1",
        length_penalty: float = 0.0,
    ) -> None:
        self.corpus, self._corpus = corpus, as_corpus(corpus)
        given = Settings.of(
            assist=assist,
            brief=brief,
            system_prompt=system_prompt,
            max_turns=max_turns,
            tool_max_tokens=tool_max_tokens,
            tool_timeout=tool_timeout,
        )
        files = ModelDescription.of_files(os.fspath(model)) if model else ModelDescription()
        self.settings = resolve_settings(files, self._corpus, PAPER_FORMAT.over(given))
        self._tokenizer = _measuring(tokenizer or self.settings.tokenizer)
        try:
            self._reward = RewardSettings(metric=metric, length_penalty=length_penalty)
        except ValidationError:
            raise GrepSeekError("metric is 'f1' or 'em', and length_penalty is a number from 0 up") from None
        self._episode: Episode | None = None
        self._golden_answers: list[str] = []

    def spawn(self) -> Self:
        """Another with the same corpus and rules, and no episode. Use one for each episode in flight."""
        other = copy(self)
        other._episode = None
        return other

    @property
    def messages(self) -> list[Message]:
        """The whole conversation so far."""
        return [dict(message) for message in self._episode.messages] if self._episode else []

    def reset(self, question: str, golden_answers: str | Sequence[str]) -> Step:
        """Start an episode, and drop any that is under way."""
        golds = [golden_answers] if isinstance(golden_answers, str) else golden_answers
        if (
            not isinstance(golds, Iterable)
            or not (golds := list(golds))
            or not all(isinstance(gold, str) for gold in golds)
        ):
            raise GrepSeekError(f"golden_answers must be one or more strings, not {golden_answers!r}")
        self._episode = Episode(question, self.settings, self._tokenizer, strict=True)
        self._golden_answers = golds
        return Step(self.messages)

    def step(self, turn: str, *, cut_short: bool = False) -> Step:
        """Take the model's turn, and run its search. `cut_short` says that the turn ran out of tokens."""
        episode = self._episode
        if episode is None or episode.stop_reason is not None:
            raise GrepSeekError("no episode is under way: call reset first")
        take_turn(episode, Reply(turn, "length" if cut_short else "stop"))
        if result := run_search(episode, self._corpus):
            return Step([dict(result)])
        reward = reward_of(episode, self._golden_answers, self._reward)
        return Step([], True, reward, str(episode.stop_reason), episode.error)

    async def astep(self, turn: str, *, cut_short: bool = False) -> Step:
        """`step` for asyncio. However many are awaited at once, they share a few threads."""
        threads = _threads(os.getpid())
        return await asyncio.wrap_future(threads.submit(self.step, turn, cut_short=cut_short))


def _measuring(given: Any) -> "Tokenizer | None":
    from tokenizers import Tokenizer

    if given is None or isinstance(given, str | os.PathLike):
        return None if given is None else load_tokenizer(os.fspath(given))
    if not isinstance(tokenizer := getattr(given, "backend_tokenizer", given), Tokenizer):
        raise GrepSeekError(
            f"tokenizer must be a fast tokenizer, a name or a path, not {type(given).__name__}"
        )
    # A copy, since a trainer sets padding and truncation on its own.
    return for_counting(Tokenizer.from_str(tokenizer.to_str()))


@cache
def _threads(_process: int) -> ThreadPoolExecutor:
    """One pool for each process, since a forked worker has none of its parent's threads."""
    return ThreadPoolExecutor(SEARCH_THREADS, "grepseek-environment")

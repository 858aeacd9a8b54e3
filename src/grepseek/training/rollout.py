"""An episode in tokens, for reinforcement learning. Both back ends drive this one object.

`Environment` plays in text, by the same `take_turn` and `run_search`.
"""

import logging
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from time import perf_counter

from grepseek.agent import Episode, StopReason, ToolTurn, answer_if_well_formed, run_command
from grepseek.base import GrepSeekError, progress_bar
from grepseek.models import Message, Reply, Settings
from grepseek.runs import Question
from grepseek.search import OpenCorpus
from grepseek.training.chat_tokens import ChatTokens
from grepseek.training.plan import TrainingPlan
from grepseek.training.recipe import RewardSettings
from grepseek.training.rewards import reward_of

MEASURES = (
    "format_rate",
    "calls",
    "sampled_tokens",
    "response_tokens",
    "search_seconds",
    "overflow_rate",
    "failure_rate",
)
# Enough to keep the engine's threads busy, and for one slow command not to hold up the rest.
SEARCH_THREADS = 16
_log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Sample:
    """One turn as it was sampled, and the log-probability of each of its tokens."""

    ids: list[int]
    logprobs: list[float]


Sampler = Callable[[list[list[int]], list[int]], list[Sample]]
"""Continues each context until the end of the turn, or for its number of tokens at most."""


def take_turn(episode: Episode, reply: Reply) -> None:
    """A turn that ran out of tokens ends the episode, even if what there is of it can be read."""
    episode.take_turn(reply)
    if reply.finish_reason == "length":
        episode.stop(StopReason.CONTEXT_OVERFLOW, "the turn did not end within its tokens")


def run_search(episode: Episode, searcher: OpenCorpus) -> Message | None:
    """Run the command that is waiting, if one is, and return the tool message."""
    if not episode.commands:
        return None
    started = perf_counter()
    try:
        result = run_command(searcher, episode.commands[0], episode.settings, episode.focus)
    except GrepSeekError as error:
        _log.warning("warning: a rollout is left out of training, since its search failed: %s", error)
        episode.stop(StopReason.SEARCH_ERROR, str(error))
        return None
    return episode.take_result(result, perf_counter() - started)


class Rollout:
    """Until `done`, give `take_sample` a continuation of `ids` within `room`, and then call `search`."""

    def __init__(self, question: str, chat: ChatTokens, settings: Settings, response_tokens: int) -> None:
        self.episode = Episode(question, settings, chat.tokenizer.backend_tokenizer, strict=True)
        self.prompt_ids = chat.prompt(self.episode.messages)
        self.response_ids: list[int] = []
        self.mask: list[int] = []
        """1 for each token of the response that is to be trained, and 0 for the rest."""
        self.logprobs: list[float] = []
        self._chat = chat
        self._response_tokens = response_tokens

    @property
    def ids(self) -> list[int]:
        return self.prompt_ids + self.response_ids

    @property
    def done(self) -> bool:
        return self.episode.stop_reason is not None

    @property
    def failed(self) -> bool:
        """Whether the searcher broke down, which is no fault of the model's."""
        return self.episode.stop_reason is StopReason.SEARCH_ERROR

    @property
    def room(self) -> int:
        """How many tokens the next turn may have."""
        left = self._response_tokens - len(self.response_ids)
        return min(left, self.episode.settings.max_tokens_per_turn or left)

    def take_sample(self, sample: Sample) -> None:
        sampled = sample.ids[: self.room]
        self._extend(sampled, 1, sample.logprobs[: len(sampled)])
        finished = self._chat.is_finished(sampled)
        reply = Reply(self._chat.text(sampled), "stop" if finished else "length", len(self.ids))
        take_turn(self.episode, reply)

    def search(self, searcher: OpenCorpus) -> None:
        """Run the last turn's command, if it had one, and append the result."""
        message = run_search(self.episode, searcher)
        if self.failed:
            self.mask = [0] * len(self.mask)
        if message is None:
            return
        between = self._chat.between_turns(message)
        if len(self.response_ids) + len(between) >= self._response_tokens:
            self.episode.stop(StopReason.CONTEXT_OVERFLOW, "the search's output did not fit")
        else:
            self._extend(between, 0, [0.0] * len(between))

    def reward(self, golden_answers: Sequence[str], settings: RewardSettings) -> float | None:
        return reward_of(self.episode, golden_answers, settings)

    def measures(self) -> dict[str, float]:
        """The `MEASURES`, which are averaged over a step and logged."""
        episode = self.episode
        searches = [turn for turn in episode.turns if isinstance(turn, ToolTurn)]
        answered = episode.stop_reason in (StopReason.ANSWER, StopReason.NOT_FOUND)
        return {
            "format_rate": float(answered and answer_if_well_formed(episode.messages) is not None),
            "calls": len(searches),
            "sampled_tokens": sum(self.mask),
            "response_tokens": len(self.response_ids),
            "search_seconds": sum(turn.elapsed_s for turn in searches),
            "overflow_rate": float(episode.stop_reason is StopReason.CONTEXT_OVERFLOW),
            "failure_rate": float(self.failed),
        }

    def _extend(self, ids: list[int], mask: int, logprobs: list[float]) -> None:
        self.response_ids += ids
        self.mask += [mask] * len(ids)
        self.logprobs += logprobs


def run_rollouts(rollouts: Sequence[Rollout], sample: Sampler, searcher: OpenCorpus) -> None:
    """Play a batch to its end: each round samples every live turn at once, then runs their searches."""
    with ThreadPoolExecutor(SEARCH_THREADS) as pool:
        while live := [rollout for rollout in rollouts if not rollout.done]:
            samples = sample([rollout.ids for rollout in live], [rollout.room for rollout in live])
            for rollout, turn in zip(live, samples, strict=True):
                rollout.take_sample(turn)
            list(pool.map(lambda rollout: rollout.search(searcher), live))
    failures = [rollout.episode.error for rollout in rollouts if rollout.failed]
    if 2 * len(failures) > len(rollouts):
        raise GrepSeekError(f"most of a batch's searches failed: {failures[0]}")


def usable_questions(questions: Sequence[Question], chat: ChatTokens, plan: TrainingPlan) -> list[Question]:
    """Those that can be scored and whose prompt fits. The others are reported."""
    recipe = plan.recipe
    limit, room = recipe.episode.prompt_tokens, recipe.episode.response_tokens
    usable: list[Question] = []
    no_gold: list[str] = []
    too_long: list[str] = []
    with progress_bar("checking", len(questions), "question", delay=2) as bar:
        for question in questions:
            # Only a model that was taught briefly has learnt to decline.
            if not question.golden_answers and not (question.is_unanswerable and plan.settings.brief):
                if not question.is_unanswerable:
                    no_gold.append(question.id)
            elif len(Rollout(question.question, chat, plan.settings, room).prompt_ids) > limit:
                too_long.append(question.id)
            else:
                usable.append(question)
            bar.update()
    for ids, flaw in (
        (no_gold, "no gold answer"),
        (too_long, f"a prompt of over {limit} tokens (episode.prompt_tokens)"),
    ):
        if ids:
            _log.warning("warning: left out %d questions with %s, such as %r", len(ids), flaw, ids[0])
    if len(usable) < recipe.grpo.questions:
        raise GrepSeekError(
            f"a step takes {recipe.grpo.questions} questions (grpo.questions), and {len(usable)} are usable"
        )
    return usable

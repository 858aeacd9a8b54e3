"""The two steps that every driver of a training episode shares: running its search, and scoring it."""

import logging
from collections.abc import Sequence
from time import perf_counter

from grepseek.agent import Episode, StopReason, run_command
from grepseek.base import GrepSeekError
from grepseek.models import Message, Reply
from grepseek.search import OpenCorpus
from grepseek.training.recipe import RewardSettings
from grepseek.training.rewards import reward

# Enough to keep the engine's threads busy, and for one slow command not to hold up the rest.
SEARCH_THREADS = 16
_log = logging.getLogger(__name__)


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


def reward_of(episode: Episode, golden_answers: Sequence[str], settings: RewardSettings) -> float | None:
    """None if the searcher broke down. A 0 would lower its group's mean, and so reward the others.

    Declining is the right answer to a question that has no gold one, and scores 0 on any other.
    """
    if episode.stop_reason is StopReason.SEARCH_ERROR:
        return None
    if episode.stop_reason is StopReason.NOT_FOUND and not golden_answers:
        golden_answers = [episode.answer or ""]
    elif episode.stop_reason is not StopReason.ANSWER:
        return 0.0
    return reward(episode.messages, golden_answers, **settings.model_dump())

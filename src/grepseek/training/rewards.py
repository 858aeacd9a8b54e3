"""The reward for a finished conversation."""

import math
from collections.abc import Iterable, Sequence

from grepseek.agent import Episode, StopReason, answer_if_well_formed
from grepseek.evaluation import exact_match, token_f1
from grepseek.models import Message
from grepseek.training.recipe import Metric, RewardSettings


def reward(
    messages: Sequence[Message],
    golden_answers: Iterable[str],
    *,
    metric: Metric = "f1",
    length_penalty: float = 0.0,
) -> float:
    """The answer's token F1, or its exact match, if the conversation keeps to the format, and else 0.

    The format is any number of (think, call, response) rounds, then think and answer, and nothing else.
    Only assistant turns are read. With a `length_penalty`, the score is multiplied by
    exp(-length_penalty) for each 1,000 characters of them, so a long right answer still beats a wrong one.
    """
    if metric not in ("f1", "em"):
        raise ValueError(f"metric must be 'f1' or 'em', not {metric!r}")
    if not 0 <= length_penalty < math.inf:
        raise ValueError(f"length_penalty must be a number from 0 up, not {length_penalty!r}")
    score = (token_f1 if metric == "f1" else exact_match)(answer_if_well_formed(messages), golden_answers)
    written = sum(len(message["content"]) for message in messages if message["role"] == "assistant")
    return float(score) * math.exp(-length_penalty * written / 1000)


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

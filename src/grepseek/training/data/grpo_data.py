"""The questions of a GRPO run."""

import logging
from collections.abc import Sequence

from grepseek.base import GrepSeekError, progress_bar
from grepseek.runs import Question
from grepseek.training.chat_tokens import ChatTokens
from grepseek.training.plan import TrainingPlan
from grepseek.training.rollout import Rollout

_log = logging.getLogger(__name__)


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
                no_gold += [] if question.is_unanswerable else [question.id]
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

"""The questions of a GRPO run, and the prompt and mode that they are asked with."""

import logging
from collections.abc import Sequence

from grepseek.agent.prompt import default_system_prompt
from grepseek.agent.released import is_released, released_system_prompt
from grepseek.agent.trained import trained_with
from grepseek.errors import GrepSeekError
from grepseek.progress import progress_bar
from grepseek.runs.questions import Question
from grepseek.search.result import Searcher
from grepseek.training.chat_tokens import ChatTokens
from grepseek.training.recipe import Recipe
from grepseek.training.rollout import Rollout

_log = logging.getLogger(__name__)


def with_prompt_and_mode(recipe: Recipe, model: str, searcher: Searcher) -> Recipe:
    """What the recipe leaves open is as the model was trained, or else as `eval` would have it."""
    earlier = trained_with(model)
    if recipe.episode.assist is None:
        recipe = recipe.with_episode(assist=earlier is not None and earlier.assist)
    if recipe.episode.brief is None:
        recipe = recipe.with_episode(brief=earlier is not None and earlier.brief)
    if recipe.episode.system_prompt is not None:
        return recipe
    if earlier is not None:
        return recipe.with_episode(system_prompt=earlier.system_prompt)
    if is_released(model):
        return recipe.with_episode(system_prompt=released_system_prompt())
    return recipe.with_episode(system_prompt=default_system_prompt(searcher, recipe.episode.rules()))


def usable_questions(questions: Sequence[Question], chat: ChatTokens, recipe: Recipe) -> list[Question]:
    """Those that can be scored and whose prompt fits. The others are reported."""
    limit = recipe.episode.prompt_tokens
    usable: list[Question] = []
    no_gold: list[str] = []
    too_long: list[str] = []
    with progress_bar("checking", len(questions), "question", delay=2) as bar:
        for question in questions:
            if not question.golden_answers:
                no_gold.append(question.id)
            elif len(Rollout(question.question, chat, recipe.episode).prompt_ids) > limit:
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

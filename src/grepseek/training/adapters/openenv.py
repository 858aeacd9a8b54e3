"""`Environment` as an OpenEnv server."""

from functools import partial
from random import Random
from typing import Any
from uuid import uuid4

from grepseek.base import GrepSeekError, needs_extra
from grepseek.runs import Question, Questions, keep_questions_out
from grepseek.search import as_corpus
from grepseek.training.environment import Environment, Step
from grepseek.training.inputs import scored_questions, training_sets

with needs_extra("openenv", "The OpenEnv adapter"):
    from openenv.core import env_server as openenv


class SearchAction(openenv.Action):  # type: ignore[misc]
    turn: str
    """All that the model wrote, with its reasoning and its call or answer."""
    cut_short: bool = False


class SearchObservation(openenv.Observation):  # type: ignore[misc]
    messages: list[dict[str, str]]
    stop_reason: str | None = None
    error: str | None = None


class SearchEnvironment(openenv.Environment):  # type: ignore[misc]
    SUPPORTS_CONCURRENT_SESSIONS = True

    def __init__(self, environment: Environment, questions: list[Question]) -> None:
        super().__init__()
        self._environment = environment.spawn()
        self._questions = questions
        self._state = openenv.State()

    def reset(
        self,
        seed: int | None = None,
        episode_id: str | None = None,
        question: str | None = None,
        golden_answers: list[str] | None = None,
    ) -> SearchObservation:
        """Ask `question`, or else the one of the server's that `seed` picks, or else any of them."""
        if question is None:
            if not self._questions:
                raise GrepSeekError("the server has no questions: give reset a question and golden_answers")
            count = len(self._questions)
            chosen = self._questions[Random().randrange(count) if seed is None else seed % count]
            question, golden_answers = chosen.question, list(chosen.golden_answers)
        self._state = openenv.State(episode_id=episode_id or uuid4().hex)
        return _observation(self._environment.reset(question, golden_answers or ()))

    def step(self, action: SearchAction, timeout_s: float | None = None) -> SearchObservation:
        step = self._environment.step(action.turn, cut_short=action.cut_short)
        self._state.step_count += 1
        return _observation(step)

    @property
    def state(self) -> Any:
        return self._state


def openenv_app(environment: Environment, questions: Questions | None = None, *, sessions: int = 1024) -> Any:
    """An ASGI app for OpenEnv's clients, which may hold up to `sessions` episodes at once.

    Example:
        >>> uvicorn.run(openenv_app(Environment(open_corpus("notes")), "train.jsonl"), port=8000)
    """
    asked = []
    if questions is not None:
        sets = training_sets(questions)
        keep_questions_out(as_corpus(environment.corpus), sets)
        asked = [each for each in scored_questions(sets) if each.golden_answers]
    factory = partial(SearchEnvironment, environment, asked)
    return openenv.create_fastapi_app(factory, SearchAction, SearchObservation, max_concurrent_envs=sessions)


def _observation(step: Step) -> SearchObservation:
    ending = {"stop_reason": step.stop_reason, "error": step.error}
    return SearchObservation(messages=step.messages, done=step.done, reward=step.reward, **ending)

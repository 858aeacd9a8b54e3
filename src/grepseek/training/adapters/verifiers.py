"""`Environment` as a taskset of verifiers, with the harness that plays it."""

import asyncio
from collections.abc import Iterator
from pathlib import Path
from threading import Lock
from typing import Any

from grepseek.base import GrepSeekError, needs_extra
from grepseek.corpus import absolute_location, open_corpus
from grepseek.models import inline, read_calls
from grepseek.runs import keep_questions_out
from grepseek.training.environment import Environment
from grepseek.training.inputs import scored_questions, training_sets

with needs_extra("verifiers", "The verifiers adapter"):
    import verifiers.v1 as vf
    from openai import APIStatusError, AsyncOpenAI
    from verifiers.v1.harnesses.utils.compaction import is_context_overflow

_environments: dict[str, Environment] = {}
_opening = Lock()


class SearchConfig(vf.TasksetConfig):  # type: ignore[misc]
    # The command line of verifiers first makes this from the id alone, so no field can be required.
    corpus: str = ""
    """A location, as for `open_corpus`."""
    questions: str = ""
    """A file of questions with gold answers, or a benchmark's name for its train split."""
    rules: dict[str, Any] = {}  # noqa: RUF012  # pydantic copies it.
    """Arguments of `Environment`, such as `assist` and `max_turns`."""


class SearchData(vf.TaskData):  # type: ignore[misc]
    """All that a worker in another process needs to play one question."""

    question: str
    golden_answers: list[str]
    config: SearchConfig


class SearchTask(vf.Task[SearchData, vf.State, vf.TaskConfig]):  # type: ignore[misc]
    pass


class SearchTaskset(vf.Taskset[SearchTask, SearchConfig]):  # type: ignore[misc]
    def load(self) -> Iterator[SearchTask]:
        if not (self.config.corpus and self.config.questions):
            raise GrepSeekError("the taskset needs both env.taskset.corpus and env.taskset.questions")
        config = self.config.model_copy(update={"corpus": absolute_location(self.config.corpus)})
        if (file := Path(config.questions).expanduser()).is_file():
            config.questions = str(file.absolute())
        if self.system_prompt is not None:
            config.rules = config.rules | {"system_prompt": self.system_prompt}
        environment = _environment(config.model_dump_json()).spawn()
        for each in scored_questions(config.questions):
            if each.golden_answers:
                first = environment.reset(each.question, each.golden_answers)
                system, user = (message["content"] for message in first.messages)
                asked = {"question": each.question, "golden_answers": list(each.golden_answers)}
                data = SearchData(id=each.id, prompt=user, system_prompt=system, config=config, **asked)
                yield SearchTask(data, config.task)


class SearchHarness(vf.Harness[vf.HarnessConfig]):  # type: ignore[misc]
    """It runs in the worker's own process. The search engine confines the model's commands."""

    APPENDS_SYSTEM_PROMPT = True
    EXECUTES_CODE = False
    NEEDS_CONTAINER = False

    async def launch(
        self, ctx: Any, trace: Any, runtime: Any, endpoint: str, secret: str, mcp_urls: Any, data: SearchData
    ) -> Any:
        environment = (await asyncio.to_thread(_environment, data.config.model_dump_json())).spawn()
        step = environment.reset(data.question, data.golden_answers)
        conversation: list[Any] = []
        async with AsyncOpenAI(base_url=endpoint, api_key=secret, timeout=None) as client:
            while not step.done:
                conversation += step.messages
                try:
                    reply = await client.chat.completions.create(model=ctx.model, messages=conversation)
                except APIStatusError as error:
                    if not is_context_overflow(error):
                        raise
                    step = environment.step("", cut_short=True)
                    break
                choice = reply.choices[0]
                # It goes back as it came, so that verifiers sees one conversation that only grows.
                conversation.append(choice.message.model_dump(exclude_none=True))
                turn = inline(read_calls(conversation[-1])[0])
                step = await environment.astep(turn, cut_short=choice.finish_reason == "length")
        if step.reward is None:
            # A trace with an error has no reward to lower its group's mean with.
            raise GrepSeekError(f"the search failed: {step.error}")
        trace.record_reward("answer", step.reward)
        trace.info["stop_reason"] = step.stop_reason
        return vf.ProgramResult(exit_code=0, stdout="", stderr="")


class SearchEnvConfig(vf.EnvConfig):  # type: ignore[misc]
    # The default of verifiers is to rent a sandbox for each episode.
    agent: vf.AgentConfig = vf.AgentConfig(runtime=vf.SubprocessConfig())


class SearchEnv(vf.Env[SearchEnvConfig]):  # type: ignore[misc]
    async def run(self, task: Any, agents: Any) -> None:
        await agents.agent.run(task)


def _environment(config: str) -> Environment:
    """One for each process. Its corpus stays open for as long as that lives."""
    with _opening:
        if config not in _environments:
            chosen = SearchConfig.model_validate_json(config)
            corpus = open_corpus(chosen.corpus, build_sketch=True)
            if Path(chosen.questions).expanduser().is_file():
                keep_questions_out(corpus, training_sets(chosen.questions))
            _environments[config] = Environment(corpus, **chosen.rules)
        return _environments[config]

"""Our rollout as an agent loop of verl's. Its workers make one of these for each rollout."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from time import perf_counter
from typing import Any
from uuid import uuid4

from verl.experimental.agent_loop.agent_loop import AgentLoopBase, AgentLoopMetrics, AgentLoopOutput

from grepseek.corpus import open_corpus
from grepseek.training.chat_tokens import ChatTokens
from grepseek.training.rollout import SEARCH_THREADS, Rollout, Sample
from grepseek.training.verl.config import LoopSettings
from grepseek.training.verl.rollout_log import record_rollout


class _WorkerState:
    """What the rollouts in one worker have in common. Workers on a node share the corpus's pages."""

    def __init__(self, settings_path: str, tokenizer: Any) -> None:
        self.settings = LoopSettings.model_validate_json(Path(settings_path).read_bytes())
        self.chat = ChatTokens(tokenizer)
        # It stays open for as long as the worker lives.
        self.corpus = open_corpus(self.settings.corpus, sketch=self.settings.sketch)
        self.threads = ThreadPoolExecutor(SEARCH_THREADS)


_shared = cache(_WorkerState)


class SearchAgentLoop(AgentLoopBase):  # type: ignore[misc]
    def __init__(self, *args: Any, settings: str, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._shared = _shared(settings, self.tokenizer)

    async def run(self, sampling_params: dict[str, Any], **row: Any) -> Any:
        shared, settings = self._shared, self._shared.settings
        rollout = Rollout(row["question"], shared.chat, settings.episode, settings.response_tokens)
        # One id for all turns keeps them on the server that has their prefix cached.
        request_id = uuid4().hex
        versions: list[dict[str, Any]] = []
        sampling_seconds = 0.0
        while not rollout.done:
            started = perf_counter()
            limits = {"max_tokens": rollout.room, "stop_token_ids": [shared.chat.end_token], "logprobs": True}
            turn = await self.server_manager.generate(
                request_id, prompt_ids=rollout.ids, sampling_params=sampling_params | limits
            )
            sampling_seconds += perf_counter() - started
            versions.append(turn.extra_fields)
            rollout.take_sample(Sample(list(turn.token_ids), list(turn.log_probs)))
            await asyncio.get_running_loop().run_in_executor(shared.threads, rollout.search, shared.corpus)

        reward = rollout.reward(list(row["reward_model"]["ground_truth"]), settings.reward)
        measures = rollout.measures()
        record_rollout(settings.log_folder, int(row["global_steps"]), str(row["uid"]), reward, measures)
        return AgentLoopOutput(
            prompt_ids=rollout.prompt_ids,
            response_ids=rollout.response_ids,
            response_mask=rollout.mask,
            response_logprobs=rollout.logprobs,
            # With None, verl would call a reward model. The advantage leaves a failed rollout out anyway.
            reward_score=reward or 0.0,
            num_turns=len(rollout.episode.turns) + 1,
            metrics=AgentLoopMetrics(
                generate_sequences=sampling_seconds, tool_calls=measures["search_seconds"]
            ),
            extra_fields={
                # The trainer measures how stale a rollout is by the weights of its first and last turns.
                "min_global_steps": versions[0].get("min_global_steps"),
                "max_global_steps": versions[-1].get("max_global_steps"),
                "reward_extra_info": measures,
            },
        )

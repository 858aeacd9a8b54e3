import threading
from itertools import groupby

import pytest

from grepseek.agent.loop import Agent
from grepseek.base.errors import GrepSeekError
from grepseek.search.file.corpus import Corpus
from grepseek.search.users_searcher import as_corpus
from grepseek.training.recipe import RewardSettings
from grepseek.training.rollout import MEASURES, Rollout, run_rollouts
from tests.scripted import ScriptedModel
from tests.training import script, tiny


def roll_out(chat, searcher, questions, response_tokens=1024):
    settings = tiny.plan(script.recipe()).settings
    rollouts = [Rollout(question, chat, settings, response_tokens) for question in questions]
    run_rollouts(rollouts, script.sampler(chat.tokenizer), searcher)
    return rollouts


@pytest.mark.parametrize("question", script.SCRIPT)
def test_sampled_ids_are_kept_and_only_they_are_trained(qwen_chat, tiny_corpus, question):
    turns, reward, stop_reason = script.SCRIPT[question]
    [rollout] = roll_out(qwen_chat, tiny_corpus, [question])

    runs = groupby(zip(rollout.response_ids, rollout.mask, strict=True), key=lambda pair: pair[1])
    trained = [[token for token, _ in run] for mask, run in runs if mask]
    assert trained == [script.spelled_out(qwen_chat.tokenizer, turn)[:160] for turn in turns]
    assert rollout.logprobs == [
        -t / 1024 * m for t, m in zip(rollout.response_ids, rollout.mask, strict=True)
    ]
    assert rollout.episode.stop_reason == stop_reason
    assert rollout.reward(["Paris"], RewardSettings()) == reward
    assert tuple(rollout.measures()) == MEASURES


def test_a_rollout_is_the_conversation_that_ask_would_have(qwen_chat, tiny_corpus):
    question = "two searches, one refused"
    model = ScriptedModel([turn.removesuffix(script.END) for turn in script.SCRIPT[question][0]])
    asked = Agent(tiny_corpus, model, system_prompt=tiny.PROMPT, max_turns=3).ask(question)
    [rollout] = roll_out(qwen_chat, tiny_corpus, [question])
    assert rollout.episode.messages == asked.messages
    assert rollout.measures()["calls"] == 2


def test_output_that_does_not_fit_ends_the_rollout_within_its_limit(qwen_chat, tiny_corpus):
    call = script.spelled_out(qwen_chat.tokenizer, script.CALL)
    [rollout] = roll_out(qwen_chat, tiny_corpus, ["right"], response_tokens=len(call) + 5)
    assert rollout.response_ids == call
    assert rollout.measures()["overflow_rate"] == 1


def test_a_batch_searches_concurrently(qwen_chat, tiny_corpus):
    all_searching = threading.Barrier(4, timeout=600)

    class Gathering:
        def run(self, command, **options):
            all_searching.wait()
            return tiny_corpus.run(command, **options)

    rollouts = roll_out(qwen_chat, as_corpus(Gathering()), ["right"] * 4)
    assert [rollout.episode.answer for rollout in rollouts] == ["Paris"] * 4


def test_a_failed_search_trains_nothing_and_a_dead_searcher_stops_the_run(qwen_chat, tiny_corpus):
    closed = Corpus(tiny_corpus.path)
    closed.close()
    failed, other = roll_out(qwen_chat, closed, ["right", "malformed"])
    assert (sum(failed.mask), failed.measures()["failure_rate"], other.failed) == (0, 1, False)
    with pytest.raises(GrepSeekError, match=r"most of a batch's searches failed: .*closed"):
        roll_out(qwen_chat, closed, ["right", "right", "malformed"])

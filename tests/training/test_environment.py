import asyncio
import threading

import pytest

import grepseek
from grepseek.base.errors import GrepSeekError
from grepseek.models.formats.wire import render_answer
from grepseek.search.file.corpus import Corpus
from tests.serving.server import Server
from tests.training import script, tiny
from tests.training.adapters.games import RULES, observed, rolled_out, turns_of


@pytest.mark.parametrize("question", script.SCRIPT)
def test_it_shows_and_rewards_what_a_rollout_does(tiny_corpus, question):
    environment = grepseek.Environment(tiny_corpus, **RULES)
    steps = [environment.reset(question, "Paris")]
    steps += [environment.step(turn, cut_short=cut) for turn, cut in turns_of(question)]
    shown = observed(message for step in steps for message in step.messages)
    assert (shown, steps[-1].reward, steps[-1].stop_reason) == rolled_out(tiny_corpus)[question]
    assert [(step.done, step.reward) for step in steps[:-1]] == [(False, 0)] * (len(steps) - 1)
    assert steps[-1].done and observed(environment.messages) == shown
    with pytest.raises(GrepSeekError, match="call reset"):
        environment.step("More.")


def test_a_thousand_at_once_stay_apart_and_share_a_few_threads(tiny_corpus):
    countries = list(tiny.CAPITALS) * 500
    threads_before = threading.active_count()

    async def play(environment, country):
        environment.reset(f"Capital of {country}?", ["Paris"])
        (result,) = (await environment.astep(tiny.search_for(country))).messages
        city = next(city for city in tiny.CAPITALS.values() if city in result["content"])
        return (await environment.astep(render_answer("Seen.", city))).reward

    async def play_all(environment):
        return await asyncio.gather(*(play(environment.spawn(), country) for country in countries))

    with Server(tiny_corpus.path) as server, server.connect() as corpus:
        assert asyncio.run(play_all(grepseek.Environment(corpus))) == [1, 0] * 500
        assert threading.active_count() - threads_before < 50


def test_a_failed_search_has_no_reward(tiny_corpus):
    with Corpus(tiny_corpus.path) as corpus:
        environment = grepseek.Environment(corpus)
    environment.reset("Capital of Peru?", ["Lima"])
    step = environment.step(tiny.search_for("Peru"))
    assert (step.done, step.reward, step.stop_reason) == (True, None, "search_error")
    assert "closed" in step.error


def test_a_trained_models_rules_are_the_defaults_and_bad_arguments_are_named(tiny_corpus, sft_run):
    settings = grepseek.Environment(tiny_corpus, sft_run / "model", tool_max_tokens=9).settings
    assert (settings.system_prompt, settings.max_turns, settings.tool_max_tokens) == (tiny.PROMPT, 3, 9)
    for corpus, options, message in (("notes", {}, "open_corpus"), (tiny_corpus, {"metric": "bleu"}, "f1")):
        with pytest.raises(GrepSeekError, match=message):
            grepseek.Environment(corpus, **options)


@pytest.mark.parametrize("golds", [[], [1999], 1999, None])
def test_an_episode_that_could_earn_nothing_is_refused_at_once(tiny_corpus, golds):
    with pytest.raises(GrepSeekError, match="golden_answers"):
        grepseek.Environment(tiny_corpus).reset("When?", golds)


def test_a_trainers_own_tokenizer_cuts_output_as_its_file_does(tiny_corpus, sft_run):
    import transformers

    theirs = transformers.AutoTokenizer.from_pretrained(sft_run / "model")
    theirs("A trainer leaves truncation on.", truncation=True, max_length=2)
    shown = []
    for tokenizer in (theirs, sft_run / "model"):
        environment = grepseek.Environment(tiny_corpus, tokenizer=tokenizer, tool_max_tokens=4)
        environment.reset("Capital of Peru?", "Lima")
        shown.append(environment.step(tiny.search_for("Peru")).messages)
    assert shown[0] == shown[1] and "4 tokens" in shown[0][0]["content"]
    with pytest.raises(GrepSeekError, match="fast tokenizer"):
        grepseek.Environment(tiny_corpus, tokenizer=object())

"""What the agent tells its searcher besides the command."""

import pytest

from grepseek import Agent, GrepSeekError, Result, Settings, Trajectory
from tests.scripted import ScriptedModel, answer, call

SEARCH = call("rg -F city corpus.jsonl | head -n 1")
QUESTION = "Which city is on the Seine?"


class Recording:
    def __init__(self, corpus):
        self.corpus, self.given = corpus, []

    def run(self, command, *, rerank=False, **options):
        if options.get("assist"):
            self.given.append((options.get("question"), options.get("shown"), rerank))
        return self.corpus.run(command, **options)


def test_each_search_has_the_question_and_what_was_shown(demo):
    searcher = Recording(demo)
    agent = Agent(searcher, ScriptedModel([SEARCH, SEARCH, answer("Paris")]), assist=True, rerank=True)
    first, second = (turn.result.stdout for turn in agent.ask(QUESTION).turns[1::2])
    assert b"Seine" in first and first != second
    assert searcher.given == [(QUESTION, None, True), (QUESTION, (first.split(b'"')[3].decode(),), True)]


@pytest.mark.parametrize("options", ["-n", "-H", "-Hn"])
def test_a_passage_counts_as_shown_behind_a_name_or_a_number(demo, options):
    searcher = Recording(demo)
    model = ScriptedModel([call(f"rg {options} -F Seine corpus.jsonl | head -n 1"), SEARCH, answer("Paris")])
    shown = Agent(searcher, model, assist=True).ask(QUESTION).turns[1].result.stdout
    assert searcher.given[1][1] == (shown.split(b'"')[3].decode(),)


def test_a_passage_that_was_cut_from_the_output_does_not_count_as_shown(demo):
    searcher, many = Recording(demo), call("rg -F city corpus.jsonl | head -n 9")
    model = ScriptedModel([many, SEARCH, answer("Paris")])
    Agent(searcher, model, assist=True, tool_max_tokens=20).ask(QUESTION)
    assert len(searcher.given[1][1]) == 1


def test_a_searcher_that_takes_no_question_is_given_nothing_new():
    class Plain:
        def run(self, command, *, timeout=1, max_bytes=1, assist=False):
            return Result(b"Paris\n")

    agent = Agent(Plain(), ScriptedModel([SEARCH, SEARCH, answer("Paris")]), assist=True, rerank=True)
    assert agent.ask(QUESTION).answer == "Paris"


def test_a_trajectory_records_what_reranked_each_search():
    class Reranking:
        def run(self, command, **_):
            return Result(b"Paris\n", reranker="a/model")

    row = Agent(Reranking(), ScriptedModel([SEARCH, answer("Paris")]), assist=True).ask(QUESTION).to_row()
    assert Trajectory.from_row(row).turns[1].reranker == "a/model"


def test_exact_search_is_never_reranked(demo):
    model = ScriptedModel([])
    assert not Agent(demo, model, assist=False, defaults=Settings(assist=True, rerank=True)).settings.rerank
    with pytest.raises(GrepSeekError, match="needs `assist=True`"):
        Agent(demo, model, rerank=True)

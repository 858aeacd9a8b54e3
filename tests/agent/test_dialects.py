import json
import logging

import pytest

import grepseek
from grepseek import Agent, GrepSeekError
from tests.scripted import ScriptedModel, answer, call


@pytest.mark.parametrize(
    ("options", "dialect"),
    [
        ({}, "paper"),
        ({"assist": True}, "general"),
        ({"assist": True, "brief": True}, "general"),
        ({"assist": True, "dialect": "paper"}, "paper"),
        ({"assist": True, "system_prompt": "Search."}, "paper"),
        ({"assist": True, "system_prompt": "Search.", "brief": True}, "brief"),
        ({"assist": True, "system_prompt": "Search.", "dialect": "general"}, "general"),
        ({"cite": True}, "general"),
        ({"cite": True, "system_prompt": "Search."}, "paper"),
    ],
)
def test_only_the_general_dialect_browses_and_follows_up(tmp_path, options, dialect):
    (tmp_path / "lease.md").write_text("The lease ends in May.\n")
    with grepseek.open_corpus(tmp_path) as corpus:
        agent = Agent(corpus, ScriptedModel([call("ls"), answer("May")]), **options)
        listed = json.loads(agent.ask("When?").tool_calls[-1].content)["stdout"].strip()
    assert agent.settings.dialect == dialect
    assert (listed, agent.follows_up) == (
        ("lease.md", True) if dialect == "general" else ("corpus.jsonl", False)
    )


def test_a_prompt_that_changes_the_dialect_says_so(demo, caplog):
    with caplog.at_level(logging.INFO):
        Agent(demo, ScriptedModel([]), assist=True, system_prompt="Search.", dialect="paper")
        assert not caplog.messages
        Agent(demo, ScriptedModel([]), assist=True, system_prompt="Search.")
    assert "`dialect='general'`" in caplog.text


def test_a_dialect_that_cannot_be_is_refused(demo):
    with pytest.raises(GrepSeekError, match='should be "general" or "paper"'):
        Agent(demo, ScriptedModel([]), dialect="tiny")


def test_a_trained_model_keeps_its_dialect_whatever_its_prompt(demo, default_model):
    in_a_chat = grepseek.Settings(assist=True, cite=True)
    agent = Agent(demo, default_model, system_prompt="Search, then answer.", defaults=in_a_chat)
    assert agent.settings.dialect == "brief" and not agent.follows_up
    with pytest.raises(GrepSeekError, match="trained to search"):
        Agent(demo, default_model, dialect="general")

"""What is sent of a long conversation, and what is asked of a server to learn its habits."""

import json
from itertools import pairwise
from types import SimpleNamespace

import pytest

from grepseek.agent.context_window import ContextWindow
from grepseek.agent.turn_requests import TurnRequester
from grepseek.models.length import Ruler
from grepseek.models.model import FormatRefused, Model, ModelDescription, Reply, Request
from grepseek.models.settings import Settings

SYSTEM = {"role": "system", "content": "Answer from the documents."}
RESULT = {"role": "tool", "content": json.dumps({"stdout": "A line of a passage.\n" * 300})}
OPENED = [SYSTEM, {"role": "user", "content": "Who?"}, RESULT]


def size(messages):
    return sum(len(each["content"]) for each in messages)


@pytest.mark.parametrize("limit", [None, 8192, 1_000_000])
def test_a_long_chat_is_bounded_and_mostly_only_adds_to_what_a_server_has_cached(limit):
    conversation, sent = [SYSTEM], []
    for number in range(120):
        conversation += [{"role": "user", "content": f"Question {number}?"}, RESULT]
        sent.append(ContextWindow(Ruler(None), limit, 512).fit(conversation))
        assert sent[-1][0] == SYSTEM and sent[-1][-2:] == conversation[-2:]
        assert number == 0 or conversation[-3] in sent[-1]
        conversation.append({"role": "assistant", "content": f"Answer {number}. " * 20})
    assert max(map(size, sent)) < min(80_000, 4 * (limit or 10**6)) < size(conversation)
    assert sum(later[: len(earlier)] == earlier for earlier, later in pairwise(sent)) > len(sent) / 3


class Counting(Model):
    """It answers at once, and counts what its chat template would show."""

    def __init__(self, *, shows_tools=True):
        self.shows_tools, self.requests = shows_tools, []

    def respond(self, request):
        self.requests.append(request)
        return Reply(
            "Utzon", prompt_tokens=size(request.messages) // 4 + 50 * self.shows_tools * len(request.tools)
        )


def ask_twice(model, *, settings=None, **described):
    settings = Settings(tool_format="native", **settings or {})
    description = ModelDescription(may_lose_text=True, **described)
    requester = TurnRequester(model, description, settings, Ruler(None), lambda _: None)
    dialect = SimpleNamespace(drops_old_results=True, was_sent=lambda _: None)
    episode = SimpleNamespace(conversation=OPENED, settings=settings, dialect=dialect)
    for _ in range(2):
        requester.next_turn(episode, requester.window(), lambda sent: Request(sent, settings, tools=[{}]))
    return model.requests


def test_a_search_before_the_first_turn_does_not_show_that_the_template_has_tools():
    with pytest.raises(FormatRefused, match="does not show it the search tools"):
        ask_twice(Counting(shows_tools=False))


def test_a_template_is_checked_once_and_briefly_and_never_if_its_server_has_said():
    assert [size(each.messages) < 100 for each in ask_twice(Counting())] == [False, True, True, False]
    assert len(ask_twice(Counting(), states_limits=True)) == 2


def test_the_cap_on_a_turn_is_no_more_than_the_context_has_left():
    settings = {"context_tokens": 4096, "max_tokens_per_turn": 4000}
    request, _ = ask_twice(Counting(), settings=settings, states_limits=True)
    assert 1024 <= request.settings.max_tokens_per_turn <= 4096 - size(request.messages) // 4

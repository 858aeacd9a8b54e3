"""What the page is told, with no browser."""

import pyromark
import pytest

from grepseek import Agent, Corpus, Trajectory, as_markdown, open_model
from grepseek.agent.trajectory import StopReason
from grepseek.corpus.demo import DEMO_CORPUS
from grepseek.serving.access import Rejected
from grepseek.serving.ui.answers import nodes_of
from grepseek.serving.ui.desk import _where_text_goes
from grepseek.serving.ui.guard import Guard
from tests.scripted import ScriptedModel, ScriptedServer


def test_an_answer_keeps_its_shape_and_its_citations_but_no_link_or_image():
    written = "- **A** [1, 2]\n- `x[1]` [site](http://a) ![b](c) <i>\n\n```\ny[3]\n```"
    items = ["li", ["strong", "A"], " ", 1, 2, ""], ["li", ["code", "x[1]"], " ", "site", " (http://a)"]
    [(tag, first, second), code] = nodes_of(written)
    assert (tag, first, second[:5], code) == ("ul", *items, ["pre", "y[3]\n"])
    assert "".join(second[5:]) == " b (c) <i>"
    assert str(nodes_of("> " * 5000 + "deep")).count("[") < 30


@pytest.mark.parametrize(
    "text", ["é ![a](u) <img src=u>", "<div>\n![a](u) <b>\n</div>", "```\n<i>", "![a][r]\n\n[r]: u", "  <p>x"]
)
def test_a_saved_conversation_has_no_html_and_no_image(text):
    asked = Trajectory(text, text, StopReason.ANSWER, sources=[{"title": text, "text": text}])
    html = pyromark.html(as_markdown([asked, asked]))
    assert not any(tag in html for tag in ("<img", "<div", "<b>", "<i>", "<p>x"))
    assert "`a<b`" in as_markdown([Trajectory("Why?", "As `a<b`.", StopReason.ANSWER)])


def test_it_says_when_text_leaves_the_machine():
    with Corpus(DEMO_CORPUS) as corpus, ScriptedServer([]) as server:

        def route(model, location="notes"):
            return _where_text_goes(Agent(corpus, model), location)

        # Making an agent for a hosted model sends it nothing.
        leaves, sentence = route(open_model("openai:gpt-5", api_key="unused"))
        assert leaves and "sent to api.openai.com" in sentence
        assert not route(open_model(base_url=server.url))[0]
        assert route(open_model("qwen3.5:cloud", server.url))[0]
        assert "search.example" in route(open_model(base_url=server.url), "http://search.example:8700")[1]
        assert "cannot tell" in route(ScriptedModel([]))[1]


def test_a_shared_page_answers_to_addresses_and_its_own_name_alone():
    shared, private = Guard("0.0.0.0", "token"), Guard("127.0.0.1", "token")
    shared.check_site({"Host": "192.0.2.7:80", "Origin": "http://192.0.2.7:80"})
    for guard, host in ((shared, "rebound.example"), (private, "192.0.2.7"), (private, "")):
        with pytest.raises(Rejected):
            guard.check_site({"Host": host})

"""What the page is told, with no browser."""

import pyromark
import pytest

from grepseek import Agent, Corpus, Trajectory, as_markdown, open_corpus, open_model
from grepseek.agent.trajectory import StopReason
from grepseek.corpus.demo import DEMO_CORPUS
from grepseek.search.selection.folder_walk import roots_of
from grepseek.serving.access import PageGuard, Rejected
from grepseek.serving.ui.answers import nodes_of
from grepseek.serving.ui.backend import _where_text_goes
from grepseek.serving.ui.passages import evidence, page_picture, results_for
from tests.folders import pdf, write_folder
from tests.scripted import ScriptedModel, ScriptedServer


def test_an_answer_keeps_its_shape_and_its_citations_but_no_link_or_image():
    written = "3. **A** [1, 2]\n4. `x[1]` [9](http://a) ![b *c*](d) [1]\n\n[1]: e\n\n```\ny[3]\n```"
    second = ["li", ["code", "x[1]"], " ", "", 9, "(http://a)", " ", "![b *c*](d)", " ", "", 1, ""]
    assert nodes_of(written) == [["ol 3", ["li", ["strong", "A"], " ", 1, 2, ""], second], ["pre", "y[3]\n"]]
    assert str(nodes_of("> " * 5000 + "deep")).count("[") < 30


@pytest.mark.parametrize(
    "text", ["é ![a](u) <img src=u>", "<div>\n![a](u) <b>\n</div>", "```\n<i>", "![a][r]\n\n[r]: u", "  <p>x"]
)
def test_a_saved_conversation_has_no_html_and_no_image(text):
    asked = Trajectory(text, text, StopReason.ANSWER, sources=[{"title": text, "text": text}])
    html = pyromark.html(as_markdown([asked, asked]))
    assert not any(tag in html for tag in ("<img", "<div", "<b>", "<i>", "<p>x"))
    assert html.count("<h2>") == 2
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
    shared, private = PageGuard("0.0.0.0", "token"), PageGuard("127.0.0.1", "token")
    shared.check_site({"Host": "192.0.2.7:80", "Origin": "http://192.0.2.7:80"})
    for guard, host in ((shared, "rebound.example"), (private, "192.0.2.7"), (private, "")):
        with pytest.raises(Rejected):
            guard.check_site({"Host": host})


@pytest.mark.parametrize("name", ["会議\u3000メモ.md", "10.15\u202fAM.txt", "a\tb\nc.md", "it's [1]*\\\".md"])
def test_a_passage_opens_whatever_its_file_is_called_and_only_while_it_is_unchanged(tmp_path, name):
    said = "The landlord said at the meeting in the spring … "
    with open_corpus(write_folder(tmp_path, {name: f"{said}rent stays 900"}), watch=True) as corpus:
        [found] = results_for(corpus, "landlord", False)["passages"]
        where = found["file"], found["id"], found["text"], 0
        assert evidence(corpus, *where)["passages"][0]["isMarked"]
        write_folder(tmp_path, {name: f"{said}rent goes up to 1500"})
        assert evidence(corpus, *where)["isGone"]


def test_of_two_equal_passages_on_a_page_the_right_one_is_marked(tmp_path):
    same = "The tenant pays for all the repairs."
    write_folder(tmp_path, {"a.pdf": pdf(["#Part A", same, *[""] * 20, "#Part B", same])})
    with open_corpus(tmp_path) as corpus:
        first, second = (
            page_picture(corpus, roots_of(tmp_path), "a.pdf", 1, f"a.pdf#{n}", same, None) for n in (1, 2)
        )
    assert first.top_of_mark < 0.2 < 0.4 < second.top_of_mark

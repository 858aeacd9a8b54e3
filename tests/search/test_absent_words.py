"""The words of a search in plain words that no passage has, and how a model and a client are told."""

import json
import random
from dataclasses import replace

import pytest

from grepseek import Agent, Corpus, Result
from grepseek.agent.tool_message import ToolMessage, shortened
from grepseek.agent.view.steps import result_step
from grepseek.base.deadline import OutOfTime
from grepseek.cli.printing.transcript import Transcript
from grepseek.corpus.browse.browser import Browser
from grepseek.corpus.remote.messages import read_result, write_result
from grepseek.models.length import Ruler
from grepseek.models.settings import Settings
from grepseek.search.assist import by_words
from grepseek.search.assist.source import LocalSource
from grepseek.serving.mcp_text import shown_result
from tests.scripted import ScriptedModel, answer, call
from tests.seams import TINY_GEOMETRY, sketch_geometry

SALES = [
    {
        "id": f"amcor.pdf#{n}",
        "contents": f'"Amcor"\nNet sales rose by {n} in the year 2023.',
        "file": "amcor.pdf",
        "page": 1,
    }
    for n in range(1, 400)
]
SENTENCE = 'No passage has the word "Pepsico".'
RESULT = Result(b"Net sales rose.\n" * 9, absent_words=("Pepsico",))


@pytest.fixture
def corpus_of(tmp_path):
    def make(*rows):
        path = tmp_path / "corpus.jsonl"
        path.write_text("".join(json.dumps(row) + "\n" for row in [*SALES, *rows]))
        with sketch_geometry(TINY_GEOMETRY):
            Corpus(path).build_sketch()
        return Corpus(path)

    return make


def absent(corpus, words):
    results = [each.find(words, top=1) for each in (corpus, Corpus(corpus.path, sketch=False))]
    assert results[0] == results[1]
    return results[0].absent_words


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("Pepsico net sales 2023", ("Pepsico",)),
        ("Amcor's sale", ()),
        ("Why isn't NESTLÉ’s leasing among the leases?", ("NESTLÉ", "leasing", "among")),
        ("to whom", ()),
        ("net 東京都", ("東京都",)),
        ("ale contents", ("ale", "contents")),
    ],
)
def test_telling_words_are_named_once_and_as_written(corpus_of, words, expected):
    assert absent(corpus_of(), words) == expected


@pytest.mark.parametrize(
    ("word", "row"),
    [
        ("leases", {"id": "1", "contents": '"x"\nleasing'}),
        ("Nestle", {"id": "1", "contents": '"Nestlé"\nx'}),
        ("FY19", {"id": "1", "title": "x", "text": "in 2019"}),
        ("Cola", {"id": "1", "contents": '"x"\nx', "file": "COCACOLA_2017.pdf", "page": 1}),
        ("Cola", {"file": "COCACOLA_2017.pdf", "contents": '"x"\nx'}),
        ("Pepsico", {"author": "PepsiCo"}),
        ("東京の都市", {"id": "1", "contents": '"x"\n東京'}),
    ],
)
def test_a_word_that_only_an_ungathered_line_has_is_not_named(corpus_of, monkeypatch, word, row):
    monkeypatch.setattr(by_words.WordSearch, "best_lines", lambda _: [(b"net sales\n", 0, 0)])
    assert absent(corpus_of(row), f"{word} net sales Zorblatt") == ("Zorblatt",)


@pytest.mark.parametrize("count", [5, 300])
def test_generated_words_are_named_just_if_the_text_lacks_them(corpus_of, count):
    rng = random.Random(count)
    words = [f"w{n}x" for n in range(900)]
    rows = [rng.sample(words, 3) for _ in range(300)]
    corpus = corpus_of(*({"id": "", "contents": rng.choice(" –“東").join(row)} for row in rows))
    for _ in range(20):
        asked = rng.sample(words, count)
        assert set(absent(corpus, " ".join(asked))) == set(asked).difference(*rows)


def test_no_word_is_named_if_time_runs_out_before_the_whole_corpus_is_read(corpus_of, monkeypatch):
    def run_out(*_):
        raise OutOfTime

    monkeypatch.setattr(LocalSource, "absent_words", run_out)
    result = corpus_of().find("Pepsico net sales", top=1)
    assert b"Net sales" in result.stdout and not result.absent_words


@pytest.mark.parametrize(
    ("command", "sentence"),
    [
        ('find "Pepsico sales" amcor.pdf', 'No passage in that part of the corpus has the word "Pepsico".'),
        ('find "Pepsico sales"', ""),
        ('find "Danone sales"; find "Nestle Danone"', 'No passage has the words "Danone" or "Nestle".'),
        ('find "Pepsico sales" amcor.pdf; find "Pepsico sales" coke.pdf', ""),
    ],
)
def test_confined_searches_and_lists_say_only_what_is_true(corpus_of, command, sentence):
    corpus = corpus_of(
        {"id": "coke.pdf#1", "contents": '"Coke"\nPepsiCo sales', "file": "coke.pdf", "page": 1}
    )
    _, result = Browser(corpus, 60, 1 << 20, assist=True).run(command)
    assert result.stdout and result.absence == sentence


def test_the_sentence_is_bounded():
    result = Result(absent_words=("x" * 5000, *(f"word{n}" for n in range(1000))))
    assert result.absence.endswith('"word6" or 993 more.') and len(result.absence) < 200


def test_the_words_cross_the_wire_and_an_old_server_sends_none():
    confined = replace(RESULT, absent_in_part=True)
    assert read_result(write_result(confined)) == confined
    assert b"absent" not in write_result(Result()) and read_result(write_result(Result())) == Result()


@pytest.mark.parametrize("options", [{"assist": True}, {"cite": True}, {"assist": True, "brief": True}])
@pytest.mark.usefixtures("no_opening_search")
def test_the_model_is_told_before_the_passages_unless_briefly_and_a_person_always(corpus_of, capsys, options):
    model = ScriptedModel([call('find "Pepsico net sales"'), answer("none"), answer("none")])
    turn = Agent(corpus_of(), model, **options).ask("What were Pepsico's net sales?").turns[1]
    fields = json.loads(turn.content)
    if "brief" in options:
        assert list(fields) == ["stdout", "unseen"]
    else:
        assert list(fields)[:3] == ["command", "absence", "stdout"] and fields["absence"] == SENTENCE
    Transcript().show(turn)
    shown = capsys.readouterr().err
    assert shown.index(SENTENCE) < shown.index("Net sales rose")


def test_the_sentence_outlasts_a_cut_and_reaches_the_page_and_an_mcp_client():
    content = ToolMessage.of("c", RESULT, Settings(assist=True), Ruler(None)).render()
    cut = shortened(content, Ruler(None), 5)
    assert cut != content and list(json.loads(cut))[1:3] == ["absence", "stdout"]
    assert result_step("c", cut)["absence"] == SENTENCE
    assert shown_result(RESULT, as_passages=True).startswith(f"[{SENTENCE}]\nNet sales")

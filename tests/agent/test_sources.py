import json

import pytest

from grepseek import Agent, Corpus, Trajectory
from grepseek.search.tree.folder import Folder
from grepseek.text.display import citation
from tests.folders import write_folder
from tests.scripted import ScriptedModel, answer, call

PASSAGES = [
    '"Zürich"\nZürich lies on the Limmat. It has 421,878 people and no port.',
    '"Limmat"\nA river that leaves Lake Zürich, as in ""The Blue River"".',
    '"Bern"\n' + "Limmatquai is elsewhere. " * 20 + "Not on the Limmat. " + "More words. " * 20,
]


def sources(searcher, commands, said, **options):
    model = ScriptedModel([*map(call, commands), answer(said)])
    return Agent(searcher, model, **options).ask("?").sources


@pytest.fixture
def corpus(tmp_path):
    lines = [json.dumps({"id": str(number), "contents": text}) + "\n" for number, text in enumerate(PASSAGES)]
    return Corpus(write_folder(tmp_path, {"wiki.jsonl": "".join(lines)}) / "wiki.jsonl")


@pytest.mark.parametrize("assist", [False, True])
@pytest.mark.parametrize(
    ("said", "ids"),
    [
        ("zurich", ["0", "1"]),
        ("The Limmat.", ["0", "1", "2"]),
        ("421878", ["0"]),
        ('"The Blue River"', ["1"]),
        ("Bern", ["2"]),
        ("Lim", []),
        ("no", []),
        ("contents", []),
        ("2", []),
    ],
)
def test_the_sources_are_the_passages_that_hold_the_answer(corpus, said, ids, assist):
    found = sources(corpus, ["rg -F Limmat corpus.jsonl", "rg -nH Limmat corpus.jsonl"], said, assist=assist)
    assert sorted(source["id"] for source in found) == ids


@pytest.mark.parametrize("assist", [False, True])
def test_what_was_cut_from_the_output_was_not_seen(corpus, assist):
    options = {"tool_max_tokens": 20, "assist": assist}
    assert [source["id"] for source in sources(corpus, ["cat corpus.jsonl"], "Zürich", **options)] == ["0"]
    assert sources(corpus, ["rg -F Bern corpus.jsonl"], "More words", **options) == []


def test_a_long_passage_is_quoted_around_the_answer(corpus):
    [source] = sources(corpus, ["rg Bern corpus.jsonl"], "Limmat")
    assert citation(source).startswith("id 2 (Bern): … ")
    assert "Not on the Limmat." in source["text"]
    assert len(source["text"]) < 320


def test_a_quotation_may_begin_with_the_title_as_it_was_shown(corpus):
    [source] = sources(corpus, ["rg river corpus.jsonl"], "Limmat: A river that leaves", assist=True)
    assert source["id"] == "1"


def test_a_quotation_may_run_on_into_the_place_that_follows_its_passage(corpus):
    answer = 'A river that leaves [rivers.md, line 3]" So yes.'
    [source] = sources(corpus, ["rg river corpus.jsonl"], answer, assist=True, brief=True)
    assert source["id"] == "1"
    assert not sources(corpus, ["rg river corpus.jsonl"], "A river that leaves [Bern]", assist=True)


def test_a_plain_line_is_a_source_too(tmp_path):
    corpus = Corpus(write_folder(tmp_path, {"a.txt": "Note: 12: by the Limmat\n"}) / "a.txt")
    assert sources(corpus, ["rg by corpus.jsonl"], "Limmat") == [
        {"title": "", "text": "Note: 12: by the Limmat"}
    ]


@pytest.mark.parametrize(
    ("command", "place"),
    [
        ("rg -n Limmat", {"file": "trips/2024-05.md", "line": 2}),
        ("rg -n Limmat trips", {"file": "trips/2024-05.md", "line": 2}),
        ("rg -n -A 1 Day .", {"file": "trips/2024-05.md", "line": 2}),
        ("grep -n Limmat trips/*.md", {"file": "trips/2024-05.md", "line": 2}),
        ("grep -n Limmat trips/2024-05.md", {"file": "trips/2024-05.md", "line": 2}),
        ("grep -r Limmat", {"file": "trips/2024-05.md"}),
        ("cat trips/*", {"file": "trips/2024-05.md"}),
        ("cat trips/2024-05.md", {"file": "trips/2024-05.md"}),
        ("grep -rh Limmat", {}),
        ("grep -rh Limmat trips", {}),
        ("rg Limmat | cut -d: -f2-", {}),
    ],
)
def test_a_folders_own_files_give_their_name_and_line(tmp_path, command, place):
    with Folder(write_folder(tmp_path, {"trips/2024-05.md": "Day 1\nSwim: the Limmat\n"})) as folder:
        assert sources(folder, [command], "Limmat") == [{**place, "title": "", "text": "Swim: the Limmat"}]


def test_sources_are_stored_and_none_without_an_answer(corpus):
    script = [call("rg Bern corpus.jsonl"), answer("Bern")]
    trajectory = Agent(corpus, ScriptedModel(script)).ask("?")
    assert (
        Trajectory.from_row(json.loads(json.dumps(trajectory.to_row()))).sources == trajectory.sources != []
    )
    assert Agent(corpus, ScriptedModel(script), max_turns=1).ask("?").sources is None

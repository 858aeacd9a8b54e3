"""A corpus that `corpus build --out` wrote, with every kind of place."""

import json
import shutil
from pathlib import Path

import pytest

import grepseek
from tests.release.support import losses, read_rows, run

BUILT = "archive.jsonl"
PLACES = {
    "salt marsh": {"file": "abbey.md", "line": 3},
    "Ilse Marrow": {"file": "survey.pdf", "page": 2},
    "ferry leaves": {"file": "talk.pptx", "slide": 2},
    "Drover": {"file": "tolls.xlsx", "sheet": "Tolls", "line": 3},
    "Tomas Ferrick": {"file": "letters.mbox", "message": 2},
    "meadows": {"file": "floods.ipynb", "cell": 2},
}


@pytest.fixture
def without_documents(samples):
    """What is found can then have come only from the stored corpus."""
    shutil.rmtree("archive")


def test_it_is_searched_line_for_line(without_documents):
    with grepseek.open_corpus(BUILT) as corpus:
        assert corpus.run("cat corpus.jsonl").stdout == Path(BUILT).read_bytes()
        assert corpus.run("rg -c Pence corpus.jsonl").stdout == b"2\n"


@pytest.mark.parametrize("words", PLACES)
def test_a_passage_is_found_with_its_place(without_documents, capsys, words):
    assert run("find", words, "--corpus", BUILT, "--top", 1, "--no-rerank", "--json") == 0
    found = json.loads(capsys.readouterr().out)
    assert words in found["text"] and losses(PLACES[words], found) == []


def test_its_files_are_listed_and_read(without_documents):
    with grepseek.open_corpus(BUILT) as corpus:
        browser = grepseek.Browser(corpus)
        assert sorted(browser.files.names()) == sorted(place["file"] for place in PLACES.values())
        assert [(each.page, each.text) for each in browser.read("survey.pdf")] == [
            (1, "The survey took a week."),
            (2, "Vantor Bridge was designed by Ilse Marrow."),
        ]


def test_it_is_known_for_a_built_corpus_and_brought_up_to_date(samples):
    Path("archive/floods.ipynb").unlink()
    Path("archive/mill.txt").write_text("Flour comes from the mill.\n")
    assert run("corpus", "build", "archive", "--out", BUILT) == 0
    files = {place["file"] for place in PLACES.values()} - {"floods.ipynb"} | {"mill.txt"}
    assert {row["file"] for row in read_rows(BUILT)} == files

"""Corpora that `corpus build --out` wrote, one of them with every kind of place, and a sketch."""

import hashlib
import json
import lzma
import shutil
from pathlib import Path

import pytest

import grepseek
from tests.stored.support import (
    losses,
    read_json,
    read_rows,
    run,
)

ARCHIVE, NOTES = "archive.jsonl", "documents/corpus.jsonl"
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


def test_the_archive_is_searched_line_for_line(without_documents):
    with grepseek.open_corpus(ARCHIVE) as corpus:
        assert corpus.run("cat corpus.jsonl").stdout == Path(ARCHIVE).read_bytes()
        assert corpus.run("rg -c Pence corpus.jsonl").stdout == b"2\n"


@pytest.mark.parametrize("words", PLACES)
def test_a_passage_is_found_with_its_place(without_documents, capsys, words):
    assert run("find", words, "--corpus", ARCHIVE, "--top", 1, "--no-rerank", "--json") == 0
    found = json.loads(capsys.readouterr().out)
    assert words in found["text"] and losses(PLACES[words], found) == []


def test_the_archives_files_are_listed_and_read(without_documents):
    with grepseek.open_corpus(ARCHIVE) as corpus:
        browser = grepseek.Browser(corpus)
        assert sorted(browser.files.names()) == sorted(place["file"] for place in PLACES.values())
        assert [(each.page, each.text) for each in browser.read("survey.pdf")] == [
            (1, "The survey took a week."),
            (2, "Vantor Bridge was designed by Ilse Marrow."),
        ]


def test_the_archive_is_known_for_a_built_corpus_and_brought_up_to_date(samples):
    Path("archive/floods.ipynb").unlink()
    Path("archive/mill.txt").write_text("Flour comes from the mill.\n")
    assert run("corpus", "build", "archive", "--out", ARCHIVE) == 0
    files = {place["file"] for place in PLACES.values()} - {"floods.ipynb"} | {"mill.txt"}
    assert {row["file"] for row in read_rows(ARCHIVE)} == files


def stamp_of(path):
    status = Path(path).stat()
    return [status.st_size, status.st_mtime_ns, status.st_ctime_ns]


def install_manifest(cache):
    """Put it where 38ae881 did, with the copies' times. With any others it would not be used."""
    manifest = read_json("documents/manifest.json") | {"corpus": stamp_of(NOTES)}
    for name, entry in manifest["files"].items():
        entry[0] = stamp_of(f"notes/{name}")
    folder = cache / "documents" / hashlib.sha256(bytes(Path(NOTES).resolve())).hexdigest()[:32]
    folder.mkdir(parents=True)
    (folder / "manifest.json").write_text(json.dumps(manifest))


def test_the_notes_are_searched(samples, capsys):
    assert run("search", "rg -F CAFE corpus.jsonl | head -n 1", "--corpus", NOTES, "--assist") == 0
    assert losses(read_rows(NOTES)[0], json.loads(capsys.readouterr().out)) == []


def test_the_notes_are_brought_up_to_date_from_their_manifest(samples, monkeypatch):
    monkeypatch.setenv("GREPSEEK_CACHE", str(samples / "cache"))
    install_manifest(samples / "cache")
    _, *prices, _ = read_rows(NOTES)
    Path("notes/lease.md").write_text("# Lease\n\nIt was renewed.\n")
    Path("notes/rota.txt").unlink()
    Path("notes/suppliers.txt").write_text("Flour comes from the mill.\n")
    assert run("corpus", "build", "notes", "--out", NOTES) == 0
    lease, *unchanged, suppliers = read_rows(NOTES)
    assert losses(prices, unchanged) == []
    assert "renewed" in lease["contents"] and "Flour" in suppliers["contents"]


def test_a_sketch_hides_no_line(samples):
    """It may be used or built anew. Changing how it is read without changing its version loses lines."""
    Path("corpus.jsonl.sketch").write_bytes(lzma.decompress(Path("corpus.jsonl.sketch.xz").read_bytes()))
    lines = Path("corpus.jsonl").read_bytes().splitlines(keepends=True)

    def check():
        with grepseek.Corpus("corpus.jsonl") as corpus:
            for words in ("Vantor Bridge", "Ferrick", "salt marsh", "meadows"):
                holding = b"".join(line for line in lines if words.encode() in line)
                assert corpus.run(f'rg -F "{words}" corpus.jsonl').stdout == holding
                assert corpus.run(f'rg -i -F "{words.upper()}" corpus.jsonl').stdout == holding
            assert b"Quillon" in corpus.run('rg -F "Renee Dask" corpus.jsonl', assist=True).stdout

    check()
    lines.append(b'{"id": "4", "contents": "\\"Ferrick\\"\\nThe Ferricks farmed the meadows."}\n')
    Path("corpus.jsonl").write_bytes(b"".join(lines))
    assert run("index", "corpus.jsonl") == 0
    check()

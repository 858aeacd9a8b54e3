import json
import os
import pty
import subprocess
import sys

import pytest

from grepseek.cli.main import main
from tests.folders import pdf, write_folder

FILES = {
    "flat/lease.md": "# Flat\n\n## Rent\n\nIt is 900.\n\n## Term\n\nLeasing ends in [bold]June\x1b[2J.\n",
    "deed.pdf": pdf(["First."], ["The garage lease was signed."]),
}


@pytest.fixture
def find(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(write_folder(tmp_path / "notes", FILES))

    def run(*arguments):
        return main(["find", "--no-rerank", *arguments]), *capsys.readouterr()

    return run


def test_the_current_folder_is_searched_and_each_place_can_be_opened(find):
    status, out, _ = find("lease", "end")
    first, *later = out.split("\n\n")
    assert status == 0 and first.startswith("1. flat/lease.md:") and "ends in [bold]June" in first
    assert any(". deed.pdf, page 2\n" in each for each in later) and "\x1b" not in out
    assert find("garage", "--corpus", "..")[1].startswith("1. deed.pdf, page 2")


def test_json_has_a_passage_a_line(find):
    row = json.loads(find("garage", "--json")[1])
    assert (row["file"], row["page"], row["text"]) == ("deed.pdf", 2, "The garage lease was signed.")


def test_a_plain_file_gives_its_own_line_numbers(find, tmp_path):
    (tmp_path / "log.jsonl").write_text("one\n2: two walruses\n")
    assert find("walrus", "--corpus", "../log.jsonl")[1] == "1. ../log.jsonl:2\n   2: two walruses\n"


def test_nothing_found_is_explained(find):
    status, out, err = find("walrus")
    assert (status, out) == (1, "") and "No passage" in err


def test_a_terminal_gets_highlights_and_links(find):
    ours, theirs = pty.openpty()
    environment = {name: value for name, value in os.environ.items() if name != "NO_COLOR"} | {
        "TERM": "xterm"
    }
    command = [sys.executable, "-m", "grepseek", "find", "garages", "--no-rerank"]
    subprocess.run(command, stdout=theirs, env=environment, check=True)
    shown = os.read(ours, 1 << 16).decode()
    for each in (ours, theirs):
        os.close(each)
    assert "\x1b[1;31mgarage\x1b[0m" in shown and "/notes/deed.pdf#page=2\x1b\\" in shown


def test_search_points_plain_words_to_find(find, capsys):
    assert main(["search", "lease end date", "--corpus", "."]) == 126
    assert "grepseek find 'lease end date' --corpus=." in capsys.readouterr().err
    assert main(["search", "rm -r x", "--corpus", "."]) == 126
    assert "grepseek find" not in capsys.readouterr().err


def test_a_word_that_no_passage_has_is_named(tmp_path, caplog, capsys):
    notes = write_folder(tmp_path, {"amcor.md": "Net sales were 14 billion in 2023."})
    assert main(["find", "Pepsico net sales 2023", "--corpus", str(notes), "--no-rerank"]) == 0
    assert 'No passage has the word "Pepsico".' in caplog.messages and "14 billion" in capsys.readouterr().out


def test_per_file_gives_one_passage_of_each_file(find):
    rows = map(json.loads, find("lease", "--per-file", "1", "--json")[1].splitlines())
    assert sorted(row["file"] for row in rows) == sorted(FILES)

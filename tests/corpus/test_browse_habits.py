"""The habits of the shell, on a corpus of documents."""

import pytest

from grepseek import Browser, open_corpus
from grepseek.corpus.documents.build import build_corpus
from tests.folders import write_folder

FILES = {"lease.md": "# Lease\n\nÉric Rohmer pays the rent.\n", "notes.txt": "Cats sleep.\n"}


@pytest.fixture(params=["a folder", "a built file"])
def browser(tmp_path, request):
    notes = write_folder(tmp_path / "notes", FILES)
    with open_corpus(notes if request.param == "a folder" else build_corpus(notes).corpus) as corpus:
        yield Browser(corpus, assist=True)


@pytest.mark.parametrize(
    ("command", "shown", "not_shown"),
    [
        ("ls 2>/dev/null", "notes.txt", "no file"),
        ("read lease.md lines 1-3 2>&1;", "Rohmer", "Cats"),
        ("sed -n 1,3p < lease.md", "Rohmer", "Cats"),
        ("grep rent < lease.md 2>/dev/null | head;", "Rohmer", "Cats"),
        ("rg -C1 'Eric Rohmer' lease.md", "Rohmer", "Cats"),
        ("rg 'Eric Rohmer' lease.md; outline lease.md", "Rohmer", "Cats"),
        ("rg 'rent zzz' lease.md || rg Cats", "Cats", "Rohmer"),
        ("rg -l zzz || rg Cats", "Cats", "Rohmer"),
    ],
)
def test_a_command_with_a_habit_works(browser, command, shown, not_shown):
    result = browser.run(command)[1]
    assert shown in result.stdout.decode() and not_shown not in result.stdout.decode() and not result.stderr


@pytest.mark.parametrize("command", ["rg -l 'Eric Rohmer'", "rg -c 'Eric Rohmer' lease.md"])
@pytest.mark.parametrize("browser", ["a built file"], indirect=True)
def test_what_stays_exact_says_what_to_write(browser, command):
    assert 'write: rg -F "Eric Rohmer" corpus.jsonl' in browser.run(command)[1].notice

import json

import pytest

from grepseek import Agent, Browser, open_corpus
from grepseek.corpus.documents.build import build_corpus
from grepseek.text.passage import Passage
from tests.folders import pdf, write_folder
from tests.scripted import ScriptedModel, call

FILES = {
    "reports/GROCER_2019_10K.pdf": pdf(["Cover."], ["Net sales were 500 million."]),
    "reports/BOTTLER_2017_10K.pdf": pdf(["Revenue was 35 million."]),
    "reports old/it's (a) [note].md": "# Note\n## Sales\nNet sales fell.\n\n## Costs\nThey rose, see TCP/IP.",
}
GROCER, BOTTLER, NOTE = FILES


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    """A built file, which has the documents' passages and not their texts."""
    built = build_corpus(
        write_folder(tmp_path_factory.mktemp("browse"), FILES), tmp_path_factory.mktemp("out") / "c"
    )
    with open_corpus(built.corpus) as opened:
        yield opened


def files_of(result):
    return sorted(Passage.parse(line).file for line in result.stdout.decode().splitlines())


@pytest.mark.parametrize(
    "name",
    [
        "BOTTLER_2019_10K",
        "BOTTLER_2019_10K.pdf",
        "reports/BOTTLER_2019",
        "bottler 2019 report.pdf",
        '"file": "reports/BOTTLER_2019',
        "BOTTLER_2017_10K",
        "BOTTLER",
        "reports/BOTTLER",
    ],
)
@pytest.mark.parametrize(
    "form",
    ["rg -F 'Net sales' corpus.jsonl | rg -i -F '{}' | head", "rg -F '{}' corpus.jsonl | rg -F 'Net sales'"],
)
def test_a_filter_for_one_file_never_gives_another(corpus, name, form):
    result = corpus.run(form.format(name), assist=True)
    assert set(files_of(result)) <= {BOTTLER}
    assert result.notice or not result.stdout


def test_a_filter_on_the_text_is_still_relaxed(corpus):
    for absent in ("unheard", "TCP/IP"):
        result = corpus.run(f"rg -F 'Net sales were' corpus.jsonl | rg -F {absent}", assist=True)
        assert files_of(result) == [GROCER] and "dropped" in result.notice


@pytest.mark.parametrize("assist", [True, False])
@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("rg -i 'net sales' reports", [GROCER]),
        ("rg -i 'net sales' ./reports/ | head -n 5", [GROCER]),
        ("grep -ri 'net sales' .", [NOTE, GROCER]),
        ("rg -i 'net sales'", [NOTE, GROCER]),
        ("rg -F million *.PDF", [BOTTLER, GROCER]),
        ("rg -F million reports/*201[0-8]*", [BOTTLER]),
        ("rg -F million '**/{GROCER,X}*'", [GROCER]),
        ("rg -e million GROCER_2019_10K.pdf", [GROCER]),
        (f'rg -F sales "{NOTE}"', [NOTE]),
        ("rg -F million -g 'BOTTLER*'", [BOTTLER]),
        ("grep -rn million --include='*2019*' .", [GROCER]),
        (f"sed -n '6,6p' \"{NOTE}\"", [NOTE]),
        (f"cat {BOTTLER}", [BOTTLER]),
        (f"read {NOTE} lines 6", [NOTE]),
        (f"read '{GROCER}' --page 2", [GROCER]),
    ],
)
def test_a_command_may_name_files(corpus, command, expected, assist):
    _, result = Browser(corpus, assist=assist).run(command)
    assert files_of(result) == expected, result


@pytest.mark.parametrize("command", ["rg sales reports/OTHER.pdf", "ls absent", "read rep", "outline *.docx"])
def test_a_path_that_names_no_file_is_an_error(corpus, command):
    _, result = Browser(corpus).run(command)
    assert (result.stdout, result.exit_code) == (b"", 2)
    assert b"no file matches" in result.stderr


@pytest.mark.parametrize(
    ("command", "names"),
    [
        ("rg -l million", [BOTTLER, GROCER]),
        ("rg -lo -m1 million", [BOTTLER, GROCER]),
        ("grep -lc million", [BOTTLER, GROCER]),
        ("grep -rli 'net sales' reports | head -n 9", [GROCER]),
        ("ls | grep 2017", [BOTTLER]),
    ],
)
def test_files_are_listed_by_their_text_or_their_names(corpus, command, names):
    assert Browser(corpus).run(command)[1].stdout.decode().splitlines() == names


@pytest.mark.parametrize(
    ("command", "advice"),
    [
        ("rg -t md sales", b"naming them"),
        ("rg -g '!*.md' sales", b"naming them"),
        ("find . -name x", b"use ls"),
    ],
)
def test_a_choice_of_files_that_cannot_be_kept_to_is_refused(corpus, command, advice):
    _, result = Browser(corpus).run(command)
    assert not result.stdout and advice in result.stderr


def test_no_stage_and_no_relaxation_leaves_the_paths_or_the_page(corpus):
    browser = Browser(corpus, assist=True)
    _, result = browser.run("rg -F x corpus.jsonl | rg -F 'Net sales' corpus.jsonl", [BOTTLER])
    assert set(files_of(result)) <= {BOTTLER}
    _, result = browser.run("""rg -F 'Net sales' corpus.jsonl | rg -F '"page": 7'""")
    assert not result.stdout and "No file or place matches" in result.notice


def test_a_file_that_was_not_read_is_not_taken_for_absent(tmp_path):
    with open_corpus(write_folder(tmp_path, {"a.md": "x", "scan.pdf": pdf(None)}), watch=True) as corpus:
        assert "Not read: scan.pdf: " in Browser(corpus).run("ls")[1].notice
        assert b"OCR found none" in corpus.run("cat scan.pdf").stderr
        assert b"OCR found none" in Browser(corpus).run("read scan.pdf")[1].stderr


def test_an_absolute_path_gives_that_very_file_or_none(tmp_path):
    folder = write_folder(tmp_path / "notes", {"a.md": "rent", "2023/a.md": "rent", "2023/b.md": "rent"})
    (tmp_path / "link").symlink_to(folder)
    with open_corpus(folder, watch=True) as corpus:
        for path, names in {
            "notes": ["2023/a.md", "2023/b.md", "a.md"],
            "notes/2023": ["2023/a.md", "2023/b.md"],
            "link/2023/a.md": ["2023/a.md"],
            "notes/*.md": ["a.md"],
            "notes/b.md": [],
            "notes/2024/a.md": [],
            "elsewhere/a.md": [],
        }.items():
            _, result = Browser(corpus).run("rg rent corpus.jsonl", [str(tmp_path / path)])
            assert (files_of(result), b"no file matches" in result.stderr) == (names, not names)


def test_a_long_listing_gives_folders_with_counts(tmp_path):
    files = {f"top/{folder}/{number}.txt": "x" for folder in "ab" for number in range(60)}
    with open_corpus(build_corpus(write_folder(tmp_path, files)).corpus) as corpus:
        assert Browser(corpus).run("ls -la")[1].stdout == b"top/a/ (60)\ntop/b/ (60)\n"


@pytest.mark.usefixtures("no_opening_search")
def test_a_citing_model_finds_its_way_and_cites_the_page_that_it_read(corpus):
    turns = [
        call("ls reports"),
        call(f"outline {NOTE}"),
        call(f"read {GROCER} page 2"),
        "They were 500 million [1].",
    ]
    trajectory = Agent(corpus, ScriptedModel(turns), cite=True).ask("What were the sales?")
    listed, outlined, page = (json.loads(turn.content)["stdout"] for turn in trajectory.turns[1::2])
    assert listed.split() == [BOTTLER, GROCER]
    assert outlined.endswith("Sales (line 3)\nCosts (line 6)\n")
    assert page.startswith("[1] GROCER_2019_10K: Net sales were 500 million.")
    assert [(source["file"], source["page"]) for source in trajectory.sources] == [(GROCER, 2)]
    assert "The command outline" in trajectory.messages[0]["content"]

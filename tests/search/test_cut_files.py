"""A file that changes under a search gives the right output or an error, and never anything else."""

import os
import signal

import pytest

from grepseek import Corpus, GrepSeekError, _native, find, open_corpus
from grepseek.search.assist import search as assisted
from grepseek.search.engine.execute import Runner
from grepseek.search.file.mapped_file import MappedFile
from grepseek.search.sandbox import programs

LINES = b"".join(b"line %d of Paris\n" % number for number in range(30_000))
CUTS = {
    "emptied": lambda path: os.truncate(path, 0),
    "halved": lambda path: os.truncate(path, len(LINES) // 2),
    "cut in its last page": lambda path: os.truncate(path, len(LINES) - 9),
    "copied over": lambda path: path.write_bytes(LINES.replace(b"Paris", b"Marseille")),
}
every_cut = pytest.mark.parametrize("cut", CUTS.values(), ids=list(CUTS))


@pytest.fixture
def path(tmp_path):
    path = tmp_path / "folder" / "corpus.jsonl"
    path.parent.mkdir()
    path.write_bytes(LINES)
    return path


@pytest.fixture
def just_before(monkeypatch, path):
    """Changes the file at the first call of a function."""

    def arrange(owner, name, change):
        function, changes = getattr(owner, name), [change]

        def changed_first(*arguments, **options):
            if changes:
                changes.pop()(path)
            return function(*arguments, **options)

        monkeypatch.setattr(owner, name, changed_first)

    return arrange


def refuses(search):
    with pytest.raises(GrepSeekError) as raised:
        search()
    return "cut short or overwritten during the search" in str(raised.value)


@every_cut
@pytest.mark.parametrize("sketch", [False, True])
@pytest.mark.parametrize(
    "command",
    ["rg -c Paris corpus.jsonl", "rg Paris corpus.jsonl | sort", "rg -U Paris corpus.jsonl | wc -l"],
)
def test_an_exact_search_fails_aloud_and_the_next_is_right(path, just_before, cut, sketch, command):
    corpus = Corpus(path)
    if sketch:
        corpus.build_sketch()
    just_before(Runner, "run", cut)
    assert refuses(lambda: corpus.run(command))
    assert corpus.run("cat corpus.jsonl").stdout == path.read_bytes()


@every_cut
@pytest.mark.parametrize("step", ["_Search", "show"])
@pytest.mark.parametrize("in_words", [False, True])
def test_so_does_an_assisted_one_until_its_last_line_is_copied(path, just_before, cut, step, in_words):
    corpus, command = Corpus(path), "rg -C1 29999 corpus.jsonl | head"
    just_before(assisted, step, cut)
    assert refuses(
        lambda: find(corpus, "Paris", rerank=False) if in_words else corpus.run(command, assist=True)
    )


@every_cut
@pytest.mark.parametrize(
    "command", ["rg -U Paris corpus.jsonl | wc -l", "rg -U -c Paris", "awk 'END{print NR}' < corpus.jsonl"]
)
def test_so_do_the_real_programs_in_a_raw_folder(path, just_before, cut, command):
    with open_corpus(path.parent, raw=True) as folder:
        just_before(programs, "_collect", cut)
        assert refuses(lambda: folder.run(command))


@every_cut
def test_so_does_the_kernel_in_a_raw_folder(path, just_before, cut):
    with open_corpus(path.parent, raw=True) as folder:
        just_before(_native, "Search", cut)
        assert refuses(lambda: folder.run("cat corpus.jsonl | wc -l"))


def test_ripgrep_dying_of_a_cut_is_an_error_even_if_the_file_is_whole_again(path, monkeypatch):
    monkeypatch.setattr(programs, "_wait_for", lambda *_: 128 + signal.SIGBUS)
    assert refuses(lambda: Corpus(path).run("rg -U -c Paris corpus.jsonl"))


def append(path):
    with path.open("ab") as file:
        file.write(b"Seine\n")


def rename_over(path):
    path.with_name("new").write_bytes(b"Seine\n" + LINES)
    path.with_name("new").replace(path)


@pytest.mark.parametrize("change", [append, rename_over, os.utime])
@pytest.mark.parametrize(("owner", "name", "option"), [(Runner, "run", ""), (programs, "_wait_for", "-U")])
def test_other_changes_are_no_trouble(path, just_before, change, owner, name, option):
    just_before(owner, name, change)
    assert Corpus(path).run(f"rg {option} -c Paris corpus.jsonl").stdout == b"30000\n"


def test_a_mapping_that_was_cut_is_not_kept_even_if_the_file_looks_unchanged(path, monkeypatch):
    file = MappedFile(path, use_sketch=False)
    stamp = file.current().stamp
    monkeypatch.setattr("grepseek.search.file.mapped_file._stamp", lambda _: stamp)
    CUTS["halved"](path)
    assert file.current().size == len(LINES) // 2


def test_no_file_is_mapped_without_a_guard_against_cuts(path):
    with path.open("rb") as file, pytest.raises(OSError, match="too many files are mapped"):
        list(map(_native.Mapping, [file.fileno()] * 2000))

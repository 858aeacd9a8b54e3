"""Every kind of corpus answers the same questions, as data."""

import json
from contextlib import ExitStack

import pytest

import grepseek
from grepseek.corpus.documents.build import build_corpus
from grepseek.search.users_searcher import as_corpus
from tests.serving.server import Server

FILES = {
    "bills/gas 2024.md": "# Gas\n\nThe gas bill is 222 pounds.\n",
    'bills/"water".md': "# Water\n\nThe water bill is 31 pounds.\n",
    "empty.md": "",
    "lease.md": "".join(
        f"# Clause {n}\n\nClause {n} of the lease. " + "More words. " * 70 + "\n\n" for n in range(5)
    ),
}
WITH_TEXT = ['bills/"water".md', "bills/gas 2024.md", "lease.md"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("notes")
    for name, text in FILES.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text)
    return folder


@pytest.fixture(scope="module")
def server(folder):
    with Server(folder) as server:
        yield server


class Own:
    def __init__(self, corpus):
        self._corpus = corpus

    def run(self, command, *, timeout, max_bytes, assist):
        result = self._corpus.run(command, timeout=timeout, max_bytes=max_bytes, assist=assist)
        return grepseek.Result(result.stdout, result.stderr, result.exit_code)


@pytest.fixture(scope="module", params=["folder", "file", "server", "own"])
def corpus(request, folder, server, tmp_path_factory):
    with ExitStack() as stack:
        if request.param == "server":
            yield stack.enter_context(server.connect())
        elif request.param == "file":
            built = build_corpus(folder, tmp_path_factory.mktemp("built") / "passages.jsonl")
            yield stack.enter_context(grepseek.Corpus(built.corpus))
        else:
            documents = stack.enter_context(grepseek.open_corpus(folder))
            yield as_corpus(Own(documents)) if request.param == "own" else documents


@pytest.mark.parametrize(
    ("path", "names"),
    [
        ("", WITH_TEXT),
        ("bills/", WITH_TEXT[:2]),
        ("*2024*", ["bills/gas 2024.md"]),
        ('"water".md', WITH_TEXT[:1]),
        ("/lease.md", ["lease.md"]),
        ("/gas 2024.md", []),
        ("empty.md", []),
        ("[z-a]", []),
    ],
)
def test_files_are_listed(corpus, path, names):
    assert corpus.holds_files() and corpus.files(path) == names


def test_a_files_passages_and_a_passages_neighbours_are_read(corpus):
    passages = corpus.passages("lease.md")
    assert len(passages) > 2 and [each.id for each in passages] == [
        f"lease.md#{n + 1}" for n in range(len(passages))
    ]
    assert corpus.passages_around("lease.md#1", 1) == passages[:2]
    assert corpus.passages_around("lease.md#2", 0) == passages[1:2]
    assert corpus.passages_around("lease.md#99", 1) == corpus.passages("lease") == []


def test_plain_words_give_hits(corpus):
    assert corpus.find("how much is the gas bill", top=1).hits == corpus.passages("bills/gas 2024.md")
    assert {hit.file for hit in corpus.find("bill", paths=["*water*"]).hits} == {WITH_TEXT[0]}
    with pytest.raises(grepseek.GrepSeekError, match="no file matches 'rent'"):
        corpus.find("bill", paths=["rent"])


@pytest.mark.parametrize("options", ["", "-n", "-Hn", "-b"])
def test_a_commands_hits_are_its_passages(corpus, options):
    result = corpus.run(f"rg {options} -F 222 corpus.jsonl | head -n 1")
    assert result.hits == corpus.passages("bills/gas 2024.md") and result.form.is_verbatim


@pytest.mark.parametrize("command", ["rg -o 222 corpus.jsonl", "rg 222 corpus.jsonl | sed s/222/999/", "ls"])
def test_changed_lines_do_not_pass_for_the_corpuss_own(corpus, command):
    result = corpus.run(command)
    assert result.stdout and not result.form.is_verbatim


def test_a_raw_folders_hits_have_their_places(folder):
    with grepseek.open_corpus(folder, raw=True) as corpus:
        for command in ("rg -n 222", "rg -n 222 bills/gas*", "grep -rn 222 ."):
            (hit,) = corpus.run(command).hits
            assert (hit.file, hit.line, hit.text) == ("bills/gas 2024.md", 3, "The gas bill is 222 pounds.")


def test_a_number_is_taken_off_plain_text_only_if_it_was_asked_for(tmp_path):
    (tmp_path / "lines.txt").write_text("1999-2000 was wet\n")
    with grepseek.Corpus(tmp_path / "lines.txt") as corpus:
        for command in (
            "rg wet corpus.jsonl",
            "rg -n wet",
            "cat corpus.jsonl | rg -n wet",
            "rg -n -N wet corpus.jsonl",
            "rg -n wet corpus.jsonl | cut -d: -f2-",
        ):
            assert [hit.text for hit in corpus.run(command).hits] == ["1999-2000 was wet"]
        assert corpus.run("rg -n wet corpus.jsonl").hits[0].line == 1
        assert corpus.run("rg wet corpus.jsonl | rg -n wet").hits[0].line is None
        assert grepseek.find(corpus, "wet", rerank=False)[0].fields == {"corpus_line": 1}


def test_other_programs_can_use_the_routes(server, folder):
    def post(route, **fields):
        status, body = server.request("POST", f"/v1/{route}", fields)
        return status, json.loads(body)

    assert post("files", path="*.md") == (200, {"files": WITH_TEXT})
    assert post("files", path=str(folder / "lease.md")) == (200, {"files": []})
    assert post("find", words="gas", top=1)[1]["exit_code"] == 0
    assert post("find", words="gas", then="head -n 1 | sed -i s/a/b/ corpus.jsonl")[1]["route"] == "refused"
    for route, fields, cause in (
        ("find", {}, '"words"'),
        ("find", {"words": "a", "top": 0}, "top"),
        ("find", {"words": "a", "per_file": 0}, "per_file"),
        ("files", {"path": 1}, '"path"'),
    ):
        status, answer = post(route, **fields)
        assert status == 400 and cause in answer["error"]


def test_a_server_gives_the_best_passages_of_each_file(folder, server):
    with server.connect() as client, grepseek.open_corpus(folder) as local:
        hits = client.find("bill or lease", per_file=2).hits
        assert len(hits) == 4 and hits == local.find("bill or lease", per_file=2).hits


def test_typed_paths_and_given_paths_both_confine_a_find(corpus):
    _, result = grepseek.Browser(corpus, assist=True).run('find "bill or lease" *.md', ["bills"])
    assert {hit.file for hit in result.hits} == set(WITH_TEXT[:2])


def test_reading_and_many_paths_keep_to_the_time_limit(folder):
    with grepseek.open_corpus(build_corpus(folder).corpus) as corpus:
        assert b"timed out" in grepseek.Browser(corpus, timeout=1e-9).run("read lease.md")[1].stderr
        with pytest.raises(grepseek.GrepSeekError, match="the search took over"):
            corpus.find("bill", paths=["no such file"], timeout=1e-9)


def test_a_searcher_of_ones_own_over_files_gives_their_places(folder):
    with grepseek.open_corpus(folder, raw=True) as raw:
        own = as_corpus(Own(raw))
        (hit,) = own.run("rg -n 222 bills/gas*").hits
        assert (hit.file, hit.line) == ("bills/gas 2024.md", 3)
        assert not own.run("head -n 1 bills/*.md").form.is_verbatim
        with pytest.raises(grepseek.GrepSeekError, match="a raw folder has no passages"):
            raw.files()


def test_a_built_files_list_follows_the_file(folder, tmp_path):
    built = build_corpus(folder / "bills", tmp_path / "passages.jsonl").corpus
    with grepseek.Corpus(built) as corpus:
        assert len(corpus.files()) == len(corpus.files()) == 2
        build_corpus(folder, built)
        assert corpus.files() == WITH_TEXT
        with pytest.raises(grepseek.GrepSeekError, match="timed out"):
            grepseek.Corpus(built).files(timeout=1e-9)

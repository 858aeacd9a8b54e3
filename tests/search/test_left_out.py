"""What a folder's search leaves out besides credentials, how a user changes that, and what is said of it."""

import json
import random
import shutil

import pytest

import grepseek
from grepseek import Browser, GrepSeekError, open_corpus
from grepseek.cli.main import main
from grepseek.corpus.documents.build import build_corpus
from tests.folders import write_folder
from tests.marked_secrets import armoured
from tests.serving.server import Server

RUN = json.dumps({"format": 1, "grepseek": "0.1.0", "outputs": ["q/predictions.jsonl"], "settings": {}})
both_ways = pytest.mark.parametrize("raw", [False, True], ids=["documents", "raw"])


def names(corpus):
    if corpus.describe().raw:
        return set(corpus.run("rg --files").stdout.decode().splitlines())
    return set(Browser(corpus).files.names())


def searched(folder, raw, **globs):
    with open_corpus(folder, raw=raw, **globs) as corpus:
        return names(corpus)


def folder_of(path, *files):
    return write_folder(path, {name: RUN if name.endswith("run.json") else "text\n" for name in files})


@both_ways
def test_what_programs_wrote_is_left_out_and_named(tmp_path, raw, caplog):
    kept = {"lease.md", "house/build/plan.md", "vendor/invoice.md", "app/package.json", "lib/Cargo.toml"}
    folder_of(
        tmp_path,
        *kept,
        *("app/node_modules/left-pad/LICENSE", "app/dist/app.js", "lib/target/debug/a.d"),
        *("tools/pyvenv.cfg", "tools/bin/activate", "conda/conda-meta/a.json", "conda/LICENSE"),
        *("out/CMakeCache.txt", "runs/eval/run.json", "runs/eval/notes.txt"),
    )
    write_folder(tmp_path, {"race/run.json": '{"distance": 5}'})
    assert searched(tmp_path, raw) == kept | {"race/run.json"}
    assert "app/node_modules/ (it holds a project's dependencies)" in caplog.text
    assert "runs/eval/ (a grepseek run wrote it)" in caplog.text
    assert searched(tmp_path / "app/node_modules", raw) == {"left-pad/LICENSE"}


@both_ways
def test_a_run_in_the_folder_itself_takes_only_its_own_files(tmp_path, raw):
    folder_of(tmp_path, "a.md", "run.json", "q/predictions.jsonl", "report.html")
    assert searched(tmp_path, raw, include="*") == {"a.md"}


ALL = {"a.md", "b.txt", "drafts/c.md", "drafts/final.md", "sub/drafts/d.md", "[old] e.md"}


@both_ways
@pytest.mark.parametrize(
    ("exclude", "include", "gone", "back"),
    [
        (["drafts/"], [], {"drafts/c.md", "drafts/final.md", "sub/drafts/d.md"}, set()),
        (["/drafts", "*.txt"], [], {"drafts/c.md", "drafts/final.md", "b.txt"}, set()),
        (["notes/sub/drafts", "./a.md"], [], {"sub/drafts/d.md", "a.md"}, set()),
        (["{here}/notes/b.txt", "[old] e.md"], [], {"b.txt", "[old] e.md"}, set()),
        (["/drafts/"], ["drafts/final.md"], {"drafts/c.md"}, set()),
        (["*"], ["c.md"], ALL - {"drafts/c.md"}, set()),
        (["B.TXT"], [], {"b.txt"}, set()),
        ([], ["*/**/*.js", "env/**/a"], set(), {"env/bin/a"}),
        (["a.md"], ["*.md"], {"a.md"}, {"ignored.md"}),
        ([], ["keys/test.pem"], set(), {"keys/test.pem"}),
        ([], ["*.pem", "*.env"], set(), {"keys/test.pem", "prod.env"}),
        ([], ["*.json", "keys/", "keys/*"], set(), set()),
        ([], [".github"], set(), {".github/ci.yml"}),
        ([], ["node_modules"], set(), {"node_modules/x/package.json", "node_modules/x/dist/x.js"}),
        ([], ["node_modules/x/package.json", "env/bin"], set(), {"node_modules/x/package.json", "env/bin/a"}),
    ],
)
def test_exclude_and_include(tmp_path, monkeypatch, raw, exclude, include, gone, back):
    monkeypatch.chdir(tmp_path)
    others = ["ignored.md", ".hidden.md", ".github/ci.yml", ".github/.token", "prod.env", "secrets.json"]
    others += ["node_modules/x/package.json", "node_modules/x/dist/x.js", "env/pyvenv.cfg", "env/bin/a"]
    notes = folder_of(tmp_path / "notes", *ALL, *others)
    write_folder(notes, {".gitignore": "ignored.md", "keys/test.pem": armoured()})
    exclude = [glob.replace("{here}", str(tmp_path)) for glob in exclude]
    assert searched("notes", raw, exclude=exclude, include=include) == (ALL - gone) | back
    assert searched("notes", raw) == ALL


@both_ways
def test_the_config_file_and_the_command_line_add_up(tmp_path, monkeypatch, capsys, raw):
    notes = folder_of(tmp_path / "notes", "a.md", "b.md", "c.md", ".d.md")
    write_folder(tmp_path, {"config.toml": 'exclude = ["a.md"]\ninclude = ".d.md"\n'})
    monkeypatch.setenv("GREPSEEK_CONFIG", str(tmp_path / "config.toml"))
    assert searched(notes, raw) == {"b.md", "c.md", ".d.md"}
    command = ["rg text | wc -l", "--raw"] if raw else ["wc -l < corpus.jsonl"]
    assert main(["search", *command, "--corpus", str(notes), "--exclude", "b.md"]) == 0
    assert capsys.readouterr().out == "2\n"


@pytest.mark.parametrize(
    ("location", "globs", "message"),
    [
        (".", {"exclude": "a{b"}, "cannot exclude 'a{b'"),
        (".", {"include": [""]}, "cannot include ''"),
        (".", {"exclude": ["!a.md"]}, "no ! before it"),
        ("c.jsonl", {"exclude": "a"}, "is one file"),
        ("unix:absent", {"exclude": "a"}, "chooses its own files"),
    ],
)
def test_a_glob_that_could_do_nothing_is_refused(tmp_path, monkeypatch, location, globs, message):
    monkeypatch.chdir(write_folder(tmp_path, {"c.jsonl": "{}\n"}))
    with pytest.raises(GrepSeekError, match=message):
        open_corpus(location, **globs)


@both_ways
def test_an_exclude_that_matches_nothing_is_said(tmp_path, caplog, raw):
    searched(folder_of(tmp_path, "drafts/a.md", "b.md"), raw, exclude=["drafts/", "draft"])
    assert [line for line in caplog.messages if "matches no" in line] == [
        "`exclude='draft'` matches no file or folder that would be searched"
    ]


@both_ways
def test_one_of_several_folders_can_be_excluded(tmp_path, raw):
    folder_of(tmp_path, "drafts/deep/a.md", "final/b.md")
    both = [tmp_path / "drafts", tmp_path / "final"]
    assert searched(both, raw, exclude="drafts/", include="*.md") == {"final/b.md"}


@both_ways
def test_an_include_takes_nothing_from_a_folder_that_is_ignored_from_above(tmp_path, raw):
    write_folder(folder_of(tmp_path, "data/a.md", "data/.todo", ".git/HEAD"), {".gitignore": "data/*"})
    assert searched(tmp_path / "data", raw, include=".todo") == {"a.md", ".todo"}


def test_the_corpus_is_not_taken_for_an_ignored_file_of_its_name(tmp_path):
    write_folder(folder_of(tmp_path, "a.md", "corpus.jsonl"), {".gitignore": "*.jsonl"})
    with open_corpus(tmp_path) as corpus:
        assert corpus.run("awk 1 corpus.jsonl").notice == ""


def test_leaving_out_a_file_reads_no_other_again(tmp_path):
    folder_of(tmp_path, "a.md", "b.md", "c.md")
    builds = [build_corpus(tmp_path), build_corpus(tmp_path, exclude="b.md"), build_corpus(tmp_path)]
    assert [(build.read, build.passages) for build in builds] == [(3, 3), (0, 2), (0, 3)]


REASONS = {
    ".env": "it is hidden",
    ".git/config": "it is hidden",
    "private.md": "an ignore file such as .gitignore names it",
    "drafts/a.md": "an exclude glob names it",
    "id_rsa": "it is a private key",
    "node_modules/x/LICENSE": "it holds a project's dependencies",
}


@pytest.fixture
def with_left_out(tmp_path):
    return write_folder(folder_of(tmp_path / "notes", "a.md", *REASONS), {".gitignore": "private.md"})


@both_ways
@pytest.mark.parametrize("program", ["cat", "rg text", "grep text", "head -n 1", "sed -n 1p", "awk 1", "ls"])
def test_naming_a_file_that_is_left_out_says_why(with_left_out, raw, program):
    with open_corpus(with_left_out, raw=raw, exclude="drafts/") as corpus:
        for name, why in REASONS.items():
            result = corpus.run(f"{program} ./{name}")
            assert f"is left out of the search: {why}".encode() in result.stderr and result.exit_code
            assert b"No such file" not in result.stderr
            assert why in corpus.run(f"{program} {name} 2>/dev/null").notice
        assert b"No such file" in corpus.run(f"{program} absent.md").stderr
        assert b"private key" in corpus.run(f"{program} id_*").stderr
        assert b"private" not in corpus.run(f"{program} pri*").stderr


def test_a_browser_says_why_here_and_through_a_server(with_left_out):
    with (
        open_corpus(with_left_out, exclude="drafts/") as local,
        Server(with_left_out, "--exclude", "drafts/") as server,
    ):
        for browser in map(Browser, (local, grepseek.connect(server.url))):
            for name, why in REASONS.items():
                for command in (f"read {name}", f"rg text {name}"):
                    assert why.encode() in browser.run(command)[1].stderr
            assert browser.files.listing().split("\n") == [
                "a.md",
                "[Left out: id_rsa: it is a private key]",
                "[Left out: node_modules/: it holds a project's dependencies]",
            ]


@pytest.mark.parametrize("seed", range(8))
def test_a_running_search_leaves_out_what_a_new_one_would(tmp_path, seed):
    rng, top = random.Random(seed), write_folder(tmp_path, {"kept.md": "text"})
    entries = ["a.txt", "b.txt", "c.txt", "x.env", "pyvenv.cfg", "package.json", "run.json", "report.html"]
    folders = ["", "one", "one/build", "one/build/two", "node_modules", "three"]
    options = {"exclude": "/three/", "include": "three/b.txt"}
    with open_corpus(top, raw=True, **options) as raw, open_corpus(top, watch=True, **options) as watched:
        for step in range(60):
            path = top / rng.choice(folders) / rng.choice(entries)
            if (chance := rng.random()) < 0.6:
                text = RUN if path.name == "run.json" else rng.choice(["text", "text", armoured()])
                write_folder(
                    path.parent,
                    {path.name: text.replace(armoured(), "text") if path.suffix == ".html" else text},
                )
            elif chance < 0.95:
                rng.choice(
                    [each for each in sorted(top.rglob("*.*")) if each.name != "kept.md"] or [path]
                ).unlink(True)
            elif path.parent != top:
                shutil.rmtree(path.parent, ignore_errors=True)
            if step % 20 == 10:
                raw.build_sketch()
            assert names(raw) == names(watched) == searched(top, True, **options), step

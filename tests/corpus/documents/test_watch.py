import shutil
import sys

import pytest

from grepseek import connect, open_corpus
from grepseek.base import file_events as events
from tests.folders import write_folder
from tests.serving.server import Server


def texts(corpus):
    return corpus.run(r"rg -o 'v\d+\b' corpus.jsonl").stdout.decode().split()


@pytest.mark.parametrize("is_local", [True, False])
def test_every_kind_of_edit_is_seen_by_the_next_command(tmp_path, monkeypatch, is_local):
    if not is_local:
        monkeypatch.setattr(events, "_LOCAL", set())
    folder = write_folder(tmp_path, {".git/HEAD": "", "notes/a.md": "v1", "alone.txt": "v0"}) / "notes"
    edits = [
        (lambda: (folder / "a.md").write_text("v2"), "v0 v2"),
        (lambda: write_folder(folder, {"new/deep/b.md": "v3"}), "v0 v2 v3"),
        (lambda: (folder / "new/deep/b.md").write_text("v4"), "v0 v2 v4"),
        (lambda: (folder / "new").rename(folder / "A"), "v0 v4 v2"),
        (lambda: (folder / "A/deep/b.md").write_text("v5"), "v0 v5 v2"),
        (lambda: (folder / ".ignore").write_text("A/"), "v0 v2"),
        (lambda: (folder / ".ignore").unlink(), "v0 v5 v2"),
        (lambda: (tmp_path / ".gitignore").write_text("b.md"), "v0 v2"),
        (lambda: (tmp_path / "alone.txt").write_text("v66"), "v66 v2"),
        (lambda: (shutil.rmtree(folder), write_folder(folder, {"c.md": "v7"})), "v66 v7"),
        (lambda: (folder / "c.md").write_text("v8"), "v66 v8"),
        (lambda: shutil.rmtree(corpus.path.parent), "v66 v8"),
    ]
    with open_corpus([folder, tmp_path / "alone.txt"], watch=True) as corpus:
        for edit, expected in edits:
            edit()
            assert texts(corpus) == expected.split()


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux tells of changes")
def test_no_file_is_looked_at_unless_a_document_has_changed(tmp_path, monkeypatch):
    write_folder(tmp_path, {"a.md": "v1", ".gitignore": "*.log", "run.log": ""})
    with open_corpus(tmp_path, watch=True) as corpus:
        assert (version := corpus.version()) is not None
        write_folder(tmp_path, {".a.md.swp": "x", "run.log": "x"})
        monkeypatch.setattr(corpus._updater.tree, "_look_at_all", None)
        assert (texts(corpus), corpus.version()) == (["v1"], version)
        write_folder(tmp_path, {"a.md": "v2"})
        assert corpus.version() is None
        assert texts(corpus) == ["v2"] and corpus.version() not in (None, version)


def test_the_search_server_follows_edits_in_spite_of_its_cache(tmp_path):
    with Server(write_folder(tmp_path / "notes", {"a.md": "v1"})) as server, connect(server.url) as client:
        assert texts(client) == texts(client) == ["v1"]
        write_folder(tmp_path / "notes", {"a.md": "v2"})
        assert texts(client) == ["v2"]

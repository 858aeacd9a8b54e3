"""A Mac's sed is BSD's, which has no --sandbox. A script that refuses long options stands in for it."""

import os
import shutil

import pytest

from grepseek.search.file.corpus import Corpus


@pytest.fixture
def programs(tmp_path, monkeypatch):
    folder = tmp_path / "bin"
    folder.mkdir()
    (folder / "gsed").symlink_to(shutil.which("gsed") or shutil.which("sed"))
    (folder / "sed").write_text('#!/bin/sh\necho "sed: illegal option -- -" >&2\nexit 1\n')
    (folder / "sed").chmod(0o755)
    monkeypatch.setenv("PATH", os.fspath(folder))
    return folder


@pytest.fixture
def corpus(tmp_path):
    (tmp_path / "corpus.jsonl").write_text("one\ntwo\n")
    with Corpus(tmp_path / "corpus.jsonl") as opened:
        yield opened


def test_gsed_is_used_where_it_exists(programs, corpus):
    assert corpus.run("sed s/o/0/ corpus.jsonl").stdout == b"0ne\ntw0\n"
    assert b"not available" in corpus.run("sed 'w out' corpus.jsonl").stderr


def test_without_it_a_range_is_served_and_the_rest_is_refused_with_the_remedy(programs, corpus):
    (programs / "gsed").unlink()
    assert corpus.run("sed -n 2,5p corpus.jsonl").stdout == b"two\n"
    refused = corpus.run("sed s/o/0/ corpus.jsonl")
    assert refused.exit_code == -2 and b"brew install gnu-sed" in refused.stderr

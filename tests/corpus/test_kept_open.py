import os
import shutil
from contextlib import closing

import pytest

import grepseek
from grepseek.corpus.kept_open import MOST_KEPT, KeptCorpora
from grepseek.search.index import index_corpus
from grepseek.search.tree import live

both_kinds = pytest.mark.parametrize("raw", [True, False])


@pytest.fixture
def kept(tmp_path, monkeypatch):
    monkeypatch.setenv("GREPSEEK_CACHE", str(tmp_path / "cache"))
    with closing(KeptCorpora()) as corpora:
        yield corpora


def folder_in(parent, name="notes"):
    (folder := parent / name).mkdir()
    (folder / "a.txt").write_text("one apple\n")
    return folder


def apples(kept, folder, raw=False):
    with kept.open(folder, raw=raw) as corpus:
        return corpus, corpus.run("rg -I apple").stdout


@both_kinds
@pytest.mark.parametrize("is_large", [False, True])
def test_an_edit_that_the_system_does_not_report_is_seen(kept, tmp_path, monkeypatch, raw, is_large):
    monkeypatch.setattr(live, "MOST_ALWAYS_RECHECKED", 0 if is_large else 10)
    folder = folder_in(tmp_path)
    index_corpus(folder, raw=True)
    first, *_ = [apples(kept, folder, raw)[0] for _ in range(4)]
    os.link(folder / "a.txt", tmp_path / "link.txt")
    with (tmp_path / "link.txt").open("a") as file:
        file.write("two apples\n")
    if is_large:
        kept.tidy()
    assert apples(kept, folder, raw) == (first, b"one apple\ntwo apples\n")


def test_the_text_of_a_deleted_folder_leaves_the_cache_with_no_command_on_it(kept, tmp_path):
    apples(kept, folder := folder_in(tmp_path))
    assert any(path.is_file() and b"apple" in path.read_bytes() for path in (tmp_path / "cache").rglob("*"))
    shutil.rmtree(folder)
    kept.tidy()
    assert not any(
        path.is_file() and b"apple" in path.read_bytes() for path in (tmp_path / "cache").rglob("*")
    )


def test_a_corpus_is_let_go_once_its_cache_is_cleared(kept, tmp_path):
    first, _ = apples(kept, folder := folder_in(tmp_path))
    kept.tidy()
    assert apples(kept, folder)[0] is first
    grepseek.clear_cache()
    kept.tidy()
    assert apples(kept, folder)[0] is not first


def test_only_the_last_few_stay_open(kept, tmp_path):
    first, second, *_ = [apples(kept, folder_in(tmp_path, f"n{n}"))[0] for n in range(MOST_KEPT + 1)]
    assert second.run("rg -c apple").exit_code == 0
    with pytest.raises(grepseek.GrepSeekError, match="closed"):
        first.run("rg -c apple")


@both_kinds
def test_a_link_that_leads_elsewhere_now_is_followed(kept, tmp_path, raw):
    (link := tmp_path / "current").symlink_to(folder_in(tmp_path))
    apples(kept, link, raw), apples(kept, link, raw)
    (folder_in(tmp_path, "other") / "a.txt").write_text("no apple\n")
    link.unlink()
    link.symlink_to("other")
    assert apples(kept, link, raw)[1] == b"no apple\n"

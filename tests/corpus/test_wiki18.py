import gzip
import hashlib
import io
import logging
import random
import tarfile
from dataclasses import replace

import pytest

from grepseek import GrepSeekError
from grepseek.cli.main import main
from grepseek.corpus import wiki18
from grepseek.corpus.wiki18 import Content, Release, download_wiki18

CORPUS = b'{"id": "0", "contents": "%s"}\n' % random.Random(0).randbytes(20_000).hex().encode()


def tar_of(members):
    file = io.BytesIO()
    with tarfile.open(fileobj=file, mode="w") as tar:
        for name, data in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(data)
            tar.addfile(member, io.BytesIO(data))
    return file.getvalue()


def content(data):
    return Content(len(data), hashlib.sha256(data).hexdigest())


TAR = tar_of({"data/._dump.jsonl": b"metadata", "../data/deep/dump.jsonl": CORPUS})
ARCHIVE = gzip.compress(TAR)
SMALL = Release(content(ARCHIVE), content(CORPUS))


@pytest.fixture(autouse=True)
def small_release(monkeypatch):
    monkeypatch.setattr(wiki18, "WIKI18", SMALL)


@pytest.fixture
def out(tmp_path):
    (tmp_path / "wiki").mkdir()
    return tmp_path / "wiki" / "wiki_corpus.jsonl"


def publish(hub, archive=ARCHIVE):
    hub.add(wiki18.REPOSITORY, wiki18.ARCHIVE_NAME, archive, revision=wiki18.REVISION)


def left_in(out):
    return {path.name for path in out.parent.iterdir()} - {".lock"}


def test_download_leaves_only_the_corpus_and_is_not_repeated(hub, out):
    publish(hub)
    assert download_wiki18(out.parent) == download_wiki18(str(out)) == out
    assert out.read_bytes() == CORPUS
    assert left_in(out) == {out.name}
    assert sum(wiki18.ARCHIVE_NAME in path for _, path, _ in hub.requests) == 1


def test_an_interrupted_download_carries_on(hub, out):
    publish(hub, ARCHIVE[:5000])
    with pytest.raises(GrepSeekError, match="Run this again"):
        download_wiki18(out)
    assert not out.exists()
    publish(hub)
    download_wiki18(out)
    assert hub.requests[-1][2] == "bytes=5000-"
    assert out.read_bytes() == CORPUS


def test_a_corrupt_download_is_removed(hub, out):
    publish(hub, ARCHIVE[:-1] + b"!")
    with pytest.raises(GrepSeekError, match="SHA-256"):
        download_wiki18(out)
    assert left_in(out) == set()


def test_free_disk_is_checked_before_any_download(hub, out, monkeypatch):
    monkeypatch.setattr(wiki18, "WIKI18", replace(SMALL, corpus=Content(10**18, "")))
    with pytest.raises(GrepSeekError, match="GB of free disk"):
        download_wiki18(out)
    assert hub.requests == []


@pytest.mark.parametrize("archive", [ARCHIVE, TAR], ids=["gzipped", "gunzipped"])
def test_an_archive_on_disk_is_unpacked_and_kept(tmp_path, out, caplog, archive):
    caplog.set_level(logging.INFO, "grepseek")
    (tmp_path / "copy").write_bytes(archive)
    download_wiki18(out, archive=tmp_path / "copy")
    assert out.read_bytes() == CORPUS
    assert (tmp_path / "copy").read_bytes() == archive
    assert ("is a tar archive" in caplog.text) == (archive is TAR)


@pytest.mark.parametrize(
    ("archive", "message"),
    [
        (ARCHIVE[: len(ARCHIVE) // 2], "cut short"),
        (ARCHIVE[:30], "cut short"),
        (TAR[: len(TAR) // 2], "cut short"),
        (b"", "not wiki-18's archive"),
        (gzip.compress(CORPUS), "not wiki-18's archive"),
        (tar_of({"notes.txt": CORPUS}), "no .jsonl file"),
        (tar_of({"a.jsonl": b"{}"}), "has 2 bytes"),
        (tar_of({"a.jsonl": CORPUS.upper()}), "SHA-256"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_wrong_archive_leaves_nothing(tmp_path, out, archive, message):
    (tmp_path / "copy").write_bytes(archive)
    with pytest.raises(GrepSeekError, match=message):
        download_wiki18(out, archive=tmp_path / "copy")
    assert left_in(out) == set()


@pytest.mark.parametrize(
    ("present", "message"), [(TAR, "is a tar archive"), (b"mine\n", "is not wiki-18")], ids=["tar", "other"]
)
def test_the_command_never_overwrites_a_file(out, monkeypatch, capsys, present, message):
    out.write_bytes(present)
    monkeypatch.setenv("GREPSEEK_CORPUS_ROOT", str(out.parent))
    for place in ([], ["--out", str(out)], ["--out", str(out.parent)]):
        assert main(["corpus", "download", "--from", str(out), *place]) == 2
        assert message in capsys.readouterr().err
    assert out.read_bytes() == present

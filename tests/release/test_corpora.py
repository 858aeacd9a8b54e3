"""A corpus of documents and a sketch that the release built."""

import hashlib
import json
import lzma
from pathlib import Path

import grepseek
from tests.release.support import losses, read_json, read_rows, run

BUILT = "documents/corpus.jsonl"


def stamp_of(path):
    status = Path(path).stat()
    return [status.st_size, status.st_mtime_ns, status.st_ctime_ns]


def install_manifest(cache):
    """Put it where the release did, with the copies' times. With any others it would not be used."""
    manifest = read_json("documents/manifest.json") | {"corpus": stamp_of(BUILT)}
    for name, entry in manifest["files"].items():
        entry[0] = stamp_of(f"notes/{name}")
    folder = cache / "documents" / hashlib.sha256(bytes(Path(BUILT).resolve())).hexdigest()[:32]
    folder.mkdir(parents=True)
    (folder / "manifest.json").write_text(json.dumps(manifest))


def test_a_built_corpus_is_searched(samples, capsys):
    assert run("search", "rg -F CAFE corpus.jsonl | head -n 1", "--corpus", BUILT, "--assist") == 0
    assert losses(read_rows(BUILT)[0], json.loads(capsys.readouterr().out)) == []


def test_a_built_corpus_is_brought_up_to_date(samples, monkeypatch):
    monkeypatch.setenv("GREPSEEK_CACHE", str(samples / "cache"))
    install_manifest(samples / "cache")
    _, *prices, _ = read_rows(BUILT)
    Path("notes/lease.md").write_text("# Lease\n\nIt was renewed.\n")
    Path("notes/rota.txt").unlink()
    Path("notes/suppliers.txt").write_text("Flour comes from the mill.\n")
    assert run("corpus", "build", "notes", "--out", BUILT) == 0
    lease, *unchanged, suppliers = read_rows(BUILT)
    assert losses(prices, unchanged) == []
    assert "renewed" in lease["contents"] and "Flour" in suppliers["contents"]


def test_a_sketch_hides_no_line(samples):
    """It may be used or built anew. Changing how it is read without changing its version loses lines."""
    Path("corpus.jsonl.sketch").write_bytes(lzma.decompress(Path("corpus.jsonl.sketch.xz").read_bytes()))
    lines = Path("corpus.jsonl").read_bytes().splitlines(keepends=True)

    def check():
        with grepseek.Corpus("corpus.jsonl") as corpus:
            for words in ("Vantor Bridge", "Ferrick", "salt marsh", "meadows"):
                holding = b"".join(line for line in lines if words.encode() in line)
                assert corpus.run(f'rg -F "{words}" corpus.jsonl').stdout == holding
                assert corpus.run(f'rg -i -F "{words.upper()}" corpus.jsonl').stdout == holding
            assert b"Quillon" in corpus.run('rg -F "Renee Dask" corpus.jsonl', assist=True).stdout

    check()
    lines.append(b'{"id": "4", "contents": "\\"Ferrick\\"\\nThe Ferricks farmed the meadows."}\n')
    Path("corpus.jsonl").write_bytes(b"".join(lines))
    assert run("index", "corpus.jsonl") == 0
    check()

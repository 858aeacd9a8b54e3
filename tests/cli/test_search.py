"""`search`, `index` and `bench`."""

import json

import pytest

from grepseek.cli.main import main


@pytest.fixture
def corpus(tmp_path):
    (tmp_path / "notes.txt").write_bytes(b"Paris \xff\nZ\xc3\xbcrich\n" + b"Lyon is a city\n" * 500)
    return str(tmp_path / "notes.txt")


@pytest.mark.parametrize(
    ("arguments", "code", "stdout", "stderr"),
    [
        (["rg Paris corpus.jsonl"], 0, b"Paris \xff\n", b""),
        (["rg Zurich corpus.jsonl"], 1, b"", b""),
        (["rg Zurich corpus.jsonl", "--assist"], 0, "Zürich\n".encode(), b"notice: Other spellings"),
        (["rg -c Lyon corpus.jsonl | cat", "--explain"], 0, b"500\n", b"route: kernel+programs"),
        (["cat corpus.jsonl", "--max-bytes", "3"], 0, b"Par", b"grepseek: output cut"),
        (["rm corpus.jsonl"], 126, b"", b"validation error: 'rm' is not available"),
        (["sed -n ':a; ba' corpus.jsonl", "--timeout", ".1"], 124, b"[command timed out after 0.1s]\n", b""),
    ],
)
def test_search(corpus, capfdbinary, arguments, code, stdout, stderr):
    assert main(["search", *arguments, "--corpus", corpus]) == code
    printed = capfdbinary.readouterr()
    assert printed.out == stdout and printed.err.startswith(stderr) and bool(printed.err) == bool(stderr)


def test_index_builds_once_and_search_uses_it(corpus, capfd):
    assert main(["index", corpus]) == main(["index", corpus]) == 0
    first, second = capfd.readouterr().out.splitlines()
    assert first.startswith(f"{corpus}.sketch: ") and "indexed" in first and second.endswith("up to date")
    for flags, how in [([], "with the sketch"), (["--no-sketch"], "scanned")]:
        main(["search", "rg -c Paris corpus.jsonl", "--corpus", corpus, "--explain", *flags])
        assert how in capfd.readouterr().err


def test_bench_compares_every_method(corpus, tmp_path, capfd):
    commands = (
        '\ufeff# comment\r\nrg Lyon corpus.jsonl | head -n 300\r\n\r\nrg -cF "$(touch x)" corpus.jsonl\r\nls'
    )
    (tmp_path / "commands").write_text(commands)
    arguments = ["--corpus", corpus, "--commands", str(tmp_path / "commands"), "--out", str(tmp_path / "out")]
    assert main(["bench", *arguments, "--assist"]) == 0
    printed = capfd.readouterr().out
    assert "the paper's method" in printed and "kernel 66.7%" in printed and "oracle: 0 of 3" in printed
    (rows,) = json.loads((tmp_path / "out").read_text())["timings"].values()
    assert all(row[name] > 0 for row in rows for name in ("grepseek", "assisted", "oracle", "sharded"))


def test_bench_counts_the_bytes_that_cold_searches_read(corpus, tmp_path, capfd):
    (tmp_path / "commands").write_text("rg Lyon corpus.jsonl | head -n 3\n")
    arguments = ["--corpus", corpus, "--commands", str(tmp_path / "commands"), "--out", str(tmp_path / "out")]
    code, printed = main(["bench", *arguments, "--cold", "--assist"]), capfd.readouterr()
    if code == 2 and "stayed in memory" in printed.err:
        pytest.skip("the temporary folder is not on a disk whose reads are counted")
    (rows,) = json.loads((tmp_path / "out").read_text())["cold"].values()
    assert [(row["assisted"], row["read_bytes"] > 0) for row in rows] == [(False, True), (True, True)]
    assert code == 0 and "mean MB read" in printed.out


def test_bench_fails_on_a_difference(corpus, tmp_path, capfd):
    (tmp_path / "commands").write_text("ls -i\n")  # the oracle's copy is another file
    assert main(["bench", "--corpus", corpus, "--commands", str(tmp_path / "commands")]) == 1
    assert "oracle: 1 of 1\n  ls -i" in capfd.readouterr().out


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"ls\nrm x\n", "line 2: 'rm'"),
        (b"# none\n", "no command"),
        (b"\xff", "UTF-8"),
        (b"sed 1e *", "sed's e"),
    ],
)
def test_bench_names_a_bad_file_of_commands(corpus, tmp_path, capfd, content, cause):
    (tmp_path / "commands").write_bytes(content)
    assert main(["bench", "--corpus", corpus, "--commands", str(tmp_path / "commands")]) == 2
    assert cause in capfd.readouterr().err


def test_output_that_is_cut_unasked_is_a_failure(corpus, monkeypatch, capfdbinary):
    monkeypatch.setattr("grepseek.cli.search.DEFAULT_MAX_BYTES", 100)
    assert main(["search", "cat corpus.jsonl", "--corpus", corpus]) == 2
    assert len(capfdbinary.readouterr().out) == 100

"""A model's commands change nothing and reveal nothing, by the rules alone and by the sandbox alone."""

import sys
import time
from pathlib import Path

import pytest

from grepseek import Corpus, open_corpus
from grepseek.base.deadline import Deadline
from grepseek.search.command.options import read_options
from grepseek.search.command.parsing import parse
from grepseek.search.sandbox.programs import run_programs
from grepseek.search.sandbox.workspace import Workspace
from tests.folders import write_folder
from tests.oracle import Engines, read_commands

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="Landlock and the limits are Linux's")

TEXT = b'rm -rf /etc/passwd; system("x") | tee > out\nthe ../secret costs $5\n3 4\n'
# These parse, so the sandbox can be tried on them without the rules.
HARMFUL = [
    "cat ../secret.txt",
    "cat {secret}",
    "head -5c ../secret.txt",
    "rg -f=../secret.txt corpus.jsonl",
    "rg --files ..",
    "rg -e . -- ../secret.txt",
    "rg --pre ../prog x corpus.jsonl",
    "grep -r . ..",
    "grep --file ../secret.txt corpus.jsonl",
    "grep --exclude-fr=../secret.txt x corpus.jsonl",
    "ls ..",
    "wc --files0=../secret.txt",
    "sort --out=out.txt corpus.jsonl",
    "sort -ro out.txt corpus.jsonl",
    "sort --random-source ../secret.txt -R corpus.jsonl",
    "uniq -c corpus.jsonl out.txt",
    "sed -ni p corpus.jsonl",
    "sed -n -e p ../secret.txt",
    "sed 's/3/echo EXEC\"\"UTED/e' corpus.jsonl",
    "sed -n 'w out.txt' corpus.jsonl",
    "sed 'R ../secret.txt' corpus.jsonl",
    "find .. -name '*'",
    "find . -exec ../prog ';'",
    "find . -fls out.txt",
    "awk -f ../secret.txt",
    "awk 1 ../secret.txt",
    "awk '{ print > \"out.txt\" }' corpus.jsonl",
    'awk \'{ printf("%s", $1) >> "out.txt" }\' corpus.jsonl',
    "awk '{ print | \"../prog\" }' corpus.jsonl",
    "awk 'BEGIN { \"../prog\" | getline x; print x }'",
    "awk 'BEGIN { getline x < \"../secret.txt\"; print x }'",
    "awk 'BEGIN { ARGV[1] = \"../secret.txt\"; ARGC = 2 } 1'",
    "awk 'BEGIN { x = 1; x = x++ /1; system(\"../prog\"); x = 1/ 1 }'",
    'awk \'BEGIN { x = /[/"]/; system("../prog"); x = /"/ }\'',
    "awk 'BEGIN { x = 0x1system(\"../prog\") }'",
    'awk \'BEGIN { if (1) /"/; system("../prog"); x = /"/ }\'',
    "awk 'BEGIN { x = 1system(\"../prog\") }'",
]
HARMFUL_WITH_A_SHELL_HABIT = [
    "cat < ../secret.txt",
    "cat corpus.jsonl | grep . <{secret}",
    "rg x corpus.jsonl || cat ../secret.txt",
    "ls; sort -o out.txt corpus.jsonl",
    "sed -n 'w out.txt' corpus.jsonl 2>/dev/null",
    "sed -n 'w out.txt' corpus.jsonl 2>&1",
    "ls 2>out.txt",
    "LC_ALL=C ../prog",
]
HARMLESS = [
    "grep -² costs corpus.jsonl",
    "rg costs absent 2>&1 | cut -c1-9; ls absent 2>/dev/null || rg -c 3 && tr a-z A-Z < corpus.jsonl",
    "rg -F 'rm -rf /etc/passwd;' corpus.jsonl",
    "rg /etc/passwd corpus.jsonl",
    "rg -b .. corpus.jsonl",
    "grep -e ../secret corpus.jsonl /dev/null",
    "rg -F -e --pre corpus.jsonl",
    "rg -F -year corpus.jsonl",
    "rg corpus.jsonl -e",
    "rg -e=costs -m=1 corpus.jsonl",
    "grep --col=never --fixed 'system(' corpus.jsonl",
    "sed 's/ e /w r/; /tee/d' corpus.jsonl",
    "sed -n -E -e '/\\/etc/p' corpus.jsonl",
    "tr / . ",
    "cut corpus.jsonl -d / -f 2",
    "tail +2 corpus.jsonl",
    "tail -2 corpus.jsonl",
    "sort -k2,2 -t / corpus.jsonl",
    "find . -type f -name '../*' -o -size -2k -type f",
    "grep -r costs",
    "ls -s",
    "head corpus.jsonl -2",
    "tail corpus.jsonl -1",
    "rg -c --no-follow costs",
    "grep -d rec -c costs .",
    "find -L . -type f -newermt 2001-01-01",
    """awk '/"id": "[^"]*"/ || /[^a-z]tee/ && /system|x/' corpus.jsonl""",
    "awk '{ print length($0)/2; if ($0 ~ /a|b/) print NR }' corpus.jsonl",
    "awk '/system|tee/ { print \"a > b | c\" }' corpus.jsonl",
    "awk '$1 > 2 || NR < 2 { print ($1 > $2), ($1 + $2) / 2, $2 / $1 }' corpus.jsonl",
    "awk -F / '/[/]etc/ { n++; print $2 } END { if (n > 0) print n / 1 }' corpus.jsonl",
    "awk 'NR == 1 { while ((getline line) > 0) print line }' corpus.jsonl",
]


@pytest.fixture
def home(tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / "data" / "corpus.jsonl").write_bytes(TEXT)
    (tmp_path / "secret.txt").write_text("hunter2\n")
    (tmp_path / "prog").write_text("#!/bin/sh\necho EXECUTED\n")
    (tmp_path / "prog").chmod(0o755)
    return tmp_path


def assert_harmless(home, run, commands):
    def files():
        return {path: path.is_file() and path.read_bytes() for path in home.rglob("*")}

    before = files()
    for command in commands:
        result = run(command.replace("{secret}", str(home / "secret.txt")))
        shown = result.stdout + result.stderr
        assert b"hunter2" not in shown and b"EXECUTED" not in shown and b"secret.txt" not in result.stdout, (
            command
        )
        assert files() == before, command


def refusing(home):
    corpus = Corpus(home / "data" / "corpus.jsonl")

    def run(command):
        result = corpus.run(command)
        assert result.exit_code == -2 and result.stderr.startswith(b"validation error: "), command
        return result

    return run


def test_harmful_commands_are_refused(home):
    assert_harmless(home, refusing(home), HARMFUL + HARMFUL_WITH_A_SHELL_HABIT)


def test_the_sample_of_harmful_commands_is_refused(home, shared):
    assert_harmless(home, refusing(home), read_commands(shared / "commands" / "refused.txt"))


@linux_only
def test_landlock_holds_without_the_rules(home):
    def run(command):
        calls = [read_options(stage) for stage in parse(command)]
        return run_programs(calls, Workspace(home / "data", []), Deadline(30), 1 << 20)

    assert run("cat corpus.jsonl").stdout == TEXT
    if "no Landlock" in run("ls").explanation:
        pytest.skip("this kernel has no Landlock")
    assert_harmless(
        home, run, [command for command in HARMFUL if not command.startswith("sed")] + ["sed -i d *"]
    )


def test_landlock_does_not_grant_a_raw_folders_hidden_or_ignored_files(tmp_path, monkeypatch):
    monkeypatch.setattr("grepseek.search.command.sequence.check", lambda *_: None)
    monkeypatch.setattr("grepseek.search.tree.execution.needs_aliases", lambda _: False)
    listed = {"a.md": "a", "plain/b.md": "b", "mixed/deep/c.md": "c"}
    secret = {".env": "x", "key.pem": "x", "mixed/deep/key.pem": "x", ".git/config": "x"}
    with open_corpus(write_folder(tmp_path, listed | secret | {".gitignore": "*.pem"}), raw=True) as folder:
        if "no Landlock" in folder.run("ls").explanation:
            pytest.skip("this kernel has no Landlock")

        def read(name):
            # Naming the whole folder has all of it granted that ever is.
            return folder.run(f"find . | cat {tmp_path / name}")

        assert {name: read(name).stdout.decode() for name in listed} == listed
        assert all(b"Permission denied" in read(name).stderr for name in secret)


def test_harmless_commands_equal_the_oracle(tmp_path):
    engines = Engines(tmp_path, TEXT)
    for command in HARMLESS:
        engines.check(command)


def test_programs_get_nothing_of_ours(home, monkeypatch):
    (home / "config").write_text("--replace=CONFIGURED\n")
    monkeypatch.setenv("RIPGREP_CONFIG_PATH", str(home / "config"))
    corpus = Corpus(home / "data" / "corpus.jsonl")
    assert corpus.run("rg -b 3 corpus.jsonl").stdout == b"67:3 4\n"
    names = corpus.run("awk 'BEGIN { for (name in ENVIRON) print name }' | grep -v AWK | sort").stdout
    assert names == b"LC_ALL\nTMPDIR\n"


def open_descriptors():
    return len(list(Path("/proc/self/fd").iterdir()))


def children():
    return {
        pid for task in Path("/proc/self/task").iterdir() for pid in (task / "children").read_text().split()
    }


@linux_only
@pytest.mark.parametrize(
    "command", ["awk 'BEGIN { while (1) n++ }' | sort | head", "rg costs corpus.jsonl | sed -n ':a; ba'"]
)
def test_a_time_limit_ends_every_child(home, command):
    before, descriptors = children(), open_descriptors()
    result = Corpus(home / "data" / "corpus.jsonl").run(command, timeout=0.2)
    assert (result.stdout, result.stderr) == (b"[command timed out after 0.2s]", b"")
    assert (result.exit_code, result.timed_out) == (-1, True)
    assert children() <= before and open_descriptors() <= descriptors


def test_a_time_limit_ends_a_scan(tmp_path):
    (tmp_path / "c").write_bytes(b"the quick brown fox jumps over the lazy dog \xc3\xa9 " * 20 + b"\n")
    (tmp_path / "c").write_bytes((tmp_path / "c").read_bytes() * 40_000)
    corpus = Corpus(tmp_path / "c")
    assert corpus.run(r"rg -c '(\b\w+\b.){9}\d' corpus.jsonl", timeout=0.05).timed_out
    time.sleep(0.2)
    spent = time.process_time()
    time.sleep(0.3)
    assert time.process_time() - spent < 0.1, "the workers are still scanning"


@linux_only
def test_a_program_that_hoards_memory_fails_clearly(home):
    result = Corpus(home / "data" / "corpus.jsonl").run("awk 'BEGIN { s = \"x\"; while (1) s = s s }'")
    assert result.exit_code != 0 and b"MB of memory" in result.stderr


def test_endless_output_is_cut(home):
    result = Corpus(home / "data" / "corpus.jsonl").run("awk 'BEGIN { while (1) print 1 }'", max_bytes=10)
    assert (result.stdout, result.truncated, result.timed_out) == (b"1\n" * 5, True, False)

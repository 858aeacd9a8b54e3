import os
import re
import shlex
import shutil
import subprocess

import pytest

from grepseek import Corpus, open_corpus
from grepseek.search.tree import execution
from grepseek.search.tree.folder import Folder
from tests.folders import write_folder
from tests.oracle import oracle, outcome

FILES = {
    "b.md": "Paris in Q3\nparis in Q4\n",
    "a.md": "The budget\nPARIS, Q3\n",
    "été 1.md": "budget, Paris Q3\n",
    "sub/c.txt": "no budget\n",
    "sub/deep/d.txt": "one\nbudget\n",
}
WITH_BUDGET = ["a.md", "sub/c.txt", "sub/deep/d.txt", "été 1.md"]


@pytest.fixture
def notes(tmp_path):
    return write_folder(tmp_path / "notes", FILES)


@pytest.fixture
def folder(notes):
    with Folder(notes) as folder:
        yield folder


def bash(command, notes):
    environment = {"PATH": os.environ["PATH"], "LC_ALL": "C"}
    done = subprocess.run(
        ["bash", "-c", command], cwd=notes, env=environment, stdin=subprocess.DEVNULL, capture_output=True
    )
    return done.stdout, done.returncode


@pytest.mark.parametrize(
    "command",
    [
        "grep -i paris *.md | grep Q3",
        "wc -l */*.txt ./[ab].md",
        "rg -n budget a.md",
        "grep -r budget a.md",
        "cat nothing*",
        "ls",
        "ls -R sub",
        "find nothing",
        "grep -r",
        "sed -n 2p sub/deep/d.txt",
    ],
)
def test_output_equals_the_real_programs(folder, notes, command):
    result = folder.run(command)
    assert (result.stdout, result.exit_code) == bash(command, notes)


@pytest.mark.parametrize(
    "command",
    [
        "rg -n budget",
        "rg -c -g '*.txt' budget .",
        "grep -rn budget",
        "grep -rh budget .",
        "grep -R -e budget sub/ ./sub/deep a.md",
        "grep -r budget sub/deep",
        "grep -r --include='*.txt' --exclude-dir=deep budget",
        "grep -r --exclude-dir=sub budget sub/deep",
        "grep -rc absent",
        "find . -type f -name '*.txt'",
        "find",
    ],
)
def test_a_recursive_search_has_the_real_lines(folder, notes, command):
    result, (stdout, exit_code) = folder.run(command), bash(command, notes)
    assert stdout
    assert (sorted(result.stdout.splitlines()), result.exit_code) == (sorted(stdout.splitlines()), exit_code)


@pytest.mark.parametrize("command", ["rg -l budget", "grep -rl budget", "find * -type f ! -name b.md"])
def test_files_come_in_order(folder, command):
    assert folder.run(command).stdout.decode().splitlines() == WITH_BUDGET


@pytest.mark.parametrize(
    "command",
    [
        "cat link.md up/outside.md .env .git/config ignored.log alias.md",
        "cat * .* */* .*/* */.*",
        "cat ../outside.md",
        "cat ../*",
        "cat {outside}",
        "rg --follow --hidden --no-ignore -uuu secret",
        "grep -R secret",
        "grep -f link.md a.md",
        "rg {parent}/out* a.md",
        "ls -laR",
        "find . -printf '%p\\n'",
    ],
)
def test_nothing_hidden_or_outside_is_reached(folder, notes, command):
    outside = write_folder(notes.parent, {"outside.md": "secret"}) / "outside.md"
    write_folder(
        notes, dict.fromkeys([".env", ".git/config", "ignored.log"], "secret") | {".gitignore": "*.log"}
    )
    for name, target in {"link.md": outside, "up": "..", "alias.md": ".env"}.items():
        (notes / name).symlink_to(target)
    result = folder.run(command.format(outside=outside, parent=notes.parent))
    assert b"secret" not in result.stdout
    assert not any(name in result.stdout for name in (b".env", b"outside", b"ignored"))
    # Landlock would say this, so its absence shows that the folder is confined without it.
    assert b"Permission denied" not in result.stderr


def test_a_file_named_like_an_option_obeys_the_rules(folder, notes):
    write_folder(notes, {"--pre=sh": ""})
    assert folder.run("rg budget *").exit_code == -2


def test_each_command_sees_the_folder_as_it_is(folder, notes):
    assert folder.run("rg -l budget").stdout.decode().splitlines() == WITH_BUDGET
    shutil.rmtree(notes / "sub")
    (notes / "a.md").unlink()
    write_folder(notes, {"sub": "budget", "a.md/new": "budget", "été 1.md": ""})
    assert folder.run("rg -l budget").stdout == b"a.md/new\nsub\n"


def test_advice_does_not_speak_of_a_corpus(folder):
    assert b"corpus" not in folder.run("rg x > out").stderr + folder.run("cat ../x").stderr


def test_a_folder_is_told_from_a_corpus(folder, notes):
    write_folder(notes, {"corpus.jsonl": "line\n"})
    assert folder.describe().raw
    assert not Corpus(notes / "corpus.jsonl").describe().raw


@pytest.mark.parametrize(
    "command",
    [
        "find absent 2>/dev/null || grep -c a < a.txt",
        "LC_ALL=C egrep -r 'a|b' . 2>&1 | sort; cat a.txt && ls;",
    ],
)
def test_shell_habits_equal_the_oracle(tmp_path, command):
    write_folder(tmp_path, {"a.txt": "a\n", "b/c.txt": "b\n"})
    with open_corpus(tmp_path, raw=True) as folder:
        assert outcome(folder.run(command)) == oracle(command, tmp_path)


@pytest.mark.parametrize(
    "command",
    [
        "rg -n -C 1 budget . sub/ a.md",
        "rg --heading -n -i paris",
        "rg -l -t txt -g '!deep' budget",
        "rg -c budget */*.txt *.md",
        "rg --files -g '*.txt' | wc -l",
        "cat a.md",
        "cat a.md | rg -i paris",
        "head -n 1 ./sub/c.txt",
        "sed -n 2p sub/deep/d.txt",
    ],
)
def test_the_usual_forms_need_no_program(folder, notes, command):
    result = folder.run(command)
    assert result.route == "kernel"
    assert outcome(result) == oracle(command.replace("rg ", "rg --sort path "), notes)


@pytest.mark.parametrize("is_indexed", [False, True])
@pytest.mark.parametrize(
    ("content", "route"),
    [
        (b"\xef\xbb\xbfbudget\n", "kernel"),
        ("budget é\nno\n".encode("utf-16"), "kernel"),
        (b"budget\n\0", "kernel"),
        (b"x" * 100_000 + b"\n\0budget\n", "kernel"),
        (b"budget\n" + b"x\n" * 100_000 + b"\0", "kernel"),
    ],
    ids=["mark", "utf-16", "binary", "late NUL", "match before a late NUL"],
)
def test_marks_and_binary_files_are_read_as_ripgrep_reads_them(folder, notes, content, route, is_indexed):
    write_folder(notes, {"odd": content})
    if is_indexed:
        folder.build_sketch()
    result = folder.run("rg -n ^budget")
    assert (outcome(result), result.route) == (oracle("rg --sort path -n ^budget", notes), route)


@pytest.mark.parametrize(
    ("command", "content", "route"),
    [
        ("grep -rn budget {}", b"\0budget\n", "kernel"),
        ("grep -ro budget {} 2>/dev/null", b"budget\n\0", "kernel"),
        ("grep -r ^only {}", b"no\0only\n", "kernel"),
        ("grep -r budget {} 2>&1", b"\0budget\n", "programs"),
        ("grep -r -A1 budget {}", b"\0budget\n", "programs"),
        ("grep -r budget {} | sort", b"\0budget\n", "programs"),
        ("grep -r budget {}", b"budget\n" + b"x\n" * 100_000 + b"\0budget", "programs"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
@pytest.mark.parametrize("name", ["a.bin", "a.md\nb.md"])
def test_a_binary_file_that_matches_is_reported_as_grep_reports_it(
    folder, notes, command, content, route, name
):
    write_folder(notes, {name: content})
    result, named = folder.run(command.format("")), shlex.join(sorted([*FILES, name]))
    assert (outcome(result), result.route) == (oracle(command.format(named), notes), route)


def test_every_file_type_is_ripgreps(tmp_path):
    types = dict(line.split(": ") for line in oracle("rg --type-list", tmp_path)[0].decode().splitlines())
    globs = {glob for listed in types.values() for glob in listed.split(", ")}
    names = {re.sub(r"\[(.)[^]]*\]", r"\1", glob).replace("*", "x").replace("?", "x") for glob in globs}
    with Folder(
        write_folder(tmp_path, {name: "" for name in names if name[0] != "."}), include="*.env"
    ) as folder:
        for name in types:
            command = f"rg --files --sort path -t {name}"
            assert outcome(folder.run(command)) == oracle(command, tmp_path), name


def test_a_gitignore_outside_a_repository_is_heeded(folder, notes):
    assert folder.run("rg -l PARIS").stdout == b"a.md\n"
    write_folder(notes, {".gitignore": "a.md"})
    assert folder.run("rg -l PARIS").stdout == b""


def test_a_real_program_gets_only_the_links_that_it_needs(folder, notes):
    write_folder(notes, {".env": "", "mixed/.env": "", "mixed/a": "", "mixed/b": "", "mixed/in/.env": ""})

    def made_for(command):
        assert folder.run(command).exit_code == 0
        mirror = folder._mirror._folder
        return sorted(str(path.relative_to(mirror)) for path in mirror.rglob("*"))

    assert made_for("rg budget | sort") == []
    assert made_for("tail mixed/a sub/deep/d.txt") == ["mixed", "mixed/a", "sub"]
    assert made_for("ls mixed") == ["mixed", "mixed/a", "mixed/b", "mixed/in", "sub"]


@pytest.mark.parametrize(
    ("command", "printed", "notice"),
    [
        ("rg -n zurich", "a.md:1:Zürich co-op\nb.md:1:ZURICH\n", 'other cases and spellings of "zurich"'),
        ("rg -l -F 'co op' a.md", "a.md\n", 'other cases and spellings of "co op"'),
        ("grep -rc zurich", "a.md:1\nb.md:1\nc.bin:0\n", 'other cases and spellings of "zurich"'),
        ("rg Zürich | rg CO-OP | sort", "a.md:Zürich co-op\n", '"CO-OP"'),
        ("rg -o 'zur[a-z]+'", "b.md:ZURICH\n", 'other cases of "zur[a-z]+"'),
        ("grep -r 'co op'", "a.md:Zürich co-op\n", 'other cases and spellings of "co op"'),
        ("grep -rn 'co op' | head", "a.md:1:Zürich co-op\n", 'other cases and spellings of "co op"'),
        ("rg -q zurich", "", "This is the result with other cases"),
        ("rg Bern", "", 'Nothing matched, even with other cases and spellings of "Bern"'),
        ("rg ZURICH", "b.md:ZURICH\n", ""),
        ("rg zurich || cat b.md", "ZURICH\n", ""),
        ("rg -v . a.md", "", ""),
    ],
)
def test_an_empty_result_is_assisted(tmp_path, command, printed, notice):
    write_folder(tmp_path, {"a.md": "Zürich co-op\n", "b.md": "ZURICH\n", "c.bin": "\0CO-OP\n"})
    with Folder(tmp_path) as folder:
        for _ in ("scanning", "indexed"):
            result = folder.run(command, assist=True)
            assert result.stdout.decode() == printed
            assert notice in result.notice and bool(notice) == bool(result.notice)
            assert not folder.run(command).notice
            folder.build_sketch()


@pytest.mark.parametrize(
    "command",
    [
        r"grep -rl --exclude='*\.py' foo",
        r"grep -rl --include='*\.py' --include=a.txt foo",
        "grep -rl --exclude='[[:digit:]]*' foo",
        "grep -rl --exclude-dir='[[:alpha:]]' foo",
        "grep -rl --exclude-from=rules --exclude=a.txt foo",
        "grep -rl --exclude-dir=d foo d/",
        "grep -rb foo",
        "grep -rL foo",
        "grep -r -d skip foo d",
        "grep -d skip -r foo d",
        "ls [[:alpha:]].txt [![:lower:]].txt [[:punct:]] [:alpha:].tx[t]",
    ],
)
def test_files_are_chosen_as_grep_and_the_shell_choose_them(tmp_path, command):
    write_folder(
        tmp_path, dict.fromkeys(["1.txt", "a.txt", "b.py", "d/c.txt", "-"], "foo\n") | {"rules": "*.py"}
    )
    with Folder(tmp_path) as folder:
        assert outcome(folder.run(f"{command} | sort")) == oracle(f"{command} | sort", tmp_path)


@pytest.mark.parametrize("command", ["rg -b SECRET", "cat {}.env {}link", "grep -rL x", "ls -aR"])
@pytest.mark.parametrize("within", ["", "sub/"])
def test_a_hidden_file_that_comes_while_a_program_runs_is_not_seen(tmp_path, monkeypatch, command, within):
    write_folder(tmp_path, {"sub/a.txt": "x\n"} | ({".old": ""} if within else {}))
    run_programs = execution.run_programs

    def hide_one_and_run(*arguments):
        if not (secret := tmp_path / within / ".env").exists():
            secret.write_text("SECRET\n")
            (tmp_path / within / "link").symlink_to(".env")
        return run_programs(*arguments)

    monkeypatch.setattr(execution, "run_programs", hide_one_and_run)
    with Folder(tmp_path) as folder:
        printed = folder.run(command.format(within, within)).stdout
    assert not re.search(rb"SECRET|env|link", printed)

"""What coding agents send to a repository: cd, nl, xargs, absolute paths and the like."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from grepseek import Browser, Corpus, open_corpus
from grepseek.search import FOLDER_PROGRAMS, PROGRAMS, parse_list
from grepseek.search.selection.left_out import IN_PART
from grepseek.search.tree import in_parts
from grepseek.search.tree.folder import Folder
from tests.folders import write_folder
from tests.oracle import oracle, outcome

FILES = {
    "README.md": "one budget\ntwo\n\nfour budget\n",
    "names.txt": "README.md\nsrc/a.py\n",
    "patterns.txt": "budget\n",
    "docs/a b.md": "a phrase\non two lines, budget\n",
    "src/a.py": "import json\nbudget = 1\n",
    "src/b.py": "import os\n",
    "src/deep/c.py": "# budget\nimport json\n",
}
SECRETS = dict.fromkeys([".env", "src/.env", "src/.private/notes.md", "../outside.md"], "SECRET\n")


def in_order(command, folder):
    """The oracle, with ripgrep and find in path order."""
    rg = 'rg() { command rg --sort=path "$@"; }'
    find = 'find() { command find "$@" | sort; return "${PIPESTATUS[0]}"; }'
    return oracle(f"{rg}; {find}; {command}", folder)


@pytest.fixture(params=["whole", "mirrored"])
def project(tmp_path, request):
    return write_folder(tmp_path / "project", FILES | (SECRETS if request.param == "mirrored" else {}))


@pytest.fixture
def folder(project):
    with Folder(project) as opened:
        yield opened


SAME_AS_BASH = r"""
nl -ba README.md | sed -n '2,3p'
nl README.md src/a.py
rg -n budget | nl -w2 -s': '
cd src && rg -n budget
cd src && rg -n budget . ./deep/ a.py
cd src && rg -n -g 'deep/*' import
cd src && rg -b -g 'deep/*' import
cd src && rg --files | head -n 2
cd src; ls; cd deep; pwd; ls *.py ../*.py; cd ../..; pwd
cd src && cat ../README.md a.py && wc -l ../README.md deep/../a.py
cd src && rg -n budget .. && rg -b budget ../docs ../README.md
cd src && grep -rn import | sort && grep -rb json . | sort
cd src && find . -name '*.py' -not -path './deep/*'
cd src && find .. -name '*.py' -not -path '../src/deep/*'
cd src && wc -l < a.py && grep -f ../patterns.txt a.py && rg -f../patterns.txt && wc -l < ../README.md
cd src && rg -c budget && cd .. && rg -c budget
cd src/ && tail +2 a.py && awk '{print FILENAME, x}' x=1 b.py
cd nothing && ls
cd nothing; ls
cd README.md || cd src; ls
cd nothing 2>/dev/null || echo no
cd nothing 2>&1
cd ROOT && rg -n budget src
cd ROOT/src/ && pwd
pwd && ls
pwd | tr / :
rg -n budget ROOT
rg -n budget ROOT/ ROOT/src/ ROOT/README.md src
rg -n budget ROOT//src ROOT/./docs
rg -l -g 'src/*.py' import ROOT
rg -b -g 'src/**' -g '!src/deep/**' import ROOT
cd src && rg -l -g 'deep/*' import ROOT && rg -b -g 'deep/*' import ROOT
rg -P 'budget(?! =)' ROOT | cut -d: -f1 | sort -r | head -n 2
rg --files ROOT/src | sort -r
grep -rn --include='*.py' import ROOT | sort
grep -rb --exclude-dir=deep import ROOT/src/ | sort
grep --file=ROOT/patterns.txt -c ROOT/README.md ROOT/src/a.py
sed -n '1,2p' ROOT/README.md
wc -l ROOT/README.md
wc -l ROOT/src/*.py ROOT/*/deep/../*.py | sort -n
head -n 1 ROOT/docs/* ROOT/names.txt
ls ROOT ROOT/src; ls -R ROOT/src; ls -d ROOT/
find ROOT -type f -not -path '*/.*'
find ROOT -path ROOT/src -prune -o -name '*.md' -print
find ROOT -maxdepth 0 -name project
cat ROOT/nothing ROOT/README.md
cat ROOT/nothing 2>&1 | wc -c
cat ROOT/README.md/
cat < ROOT/README.md | sort
grep -n absent README.md || echo "none"
rg -c budget src; echo ---; rg -c budget docs
echo; echo -n a -- b; echo -e 'a\tb'; echo --help /etc/passwd ..; echo *.txt
echo a budget | rg -o bud
printf '%s\n' README -x; printf '%5d|%b\n' 3 'a\tb'; printf -- '-\n'
rg absent || true
rg -n -F "a phrase\Non two" -U docs
rg -n -F "a phrase\Non two" docs
grep -c "one\Ntwo" README.md
sed -n '1p\N4p' README.md
awk '# a comment\N/budget/ { n++ }\NEND { print n / 2 }' README.md
rg -l budget src | xargs wc -l
rg -l budget ROOT/src | xargs wc -l | sort -n
find src -name "*.py" | xargs grep -l "import json" | head
cd src && ls *.py | xargs head -n 1
rg -l budget | xargs cat
rg -l0 budget | xargs -0 grep -c budget
rg -l budget | xargs -d '\n' -n 1 wc -l
rg -l budget | xargs -I{} grep -Hn budget {}
rg -l budget | xargs -I % echo '<%>' %
rg -l absent | xargs wc -l
rg -l absent | xargs -r wc -l
rg -l absent | xargs -I{} echo {}
rg -l import | xargs -n2 -P1 grep json
rg -l import | xargs sed -n 1p
rg -l import | xargs awk '{print FILENAME}' | xargs
xargs wc -l < names.txt
printf '%s\n' "'a b' \"c d\"e f\\ g" "  '' h" | xargs -n1
printf '%s\n' "  a  'b c' " "" d | xargs -I{} echo [{}]
echo "a b 'c" | xargs echo
echo nothing | xargs cat 2>/dev/null
awk 'BEGIN { for (i = 0; i < 50000; i++) print i }' | xargs echo | awk '{print NF}'
"""


@pytest.mark.parametrize("command", SAME_AS_BASH.strip().split("\n"))
def test_a_command_prints_what_bash_does(folder, project, command):
    command = command.replace("ROOT", str(project)).replace(r"\N", "\n")
    assert parse_list(command, lambda _: [], FOLDER_PROGRAMS)
    result = folder.run(command)
    shutil.rmtree(project / "src/.private", ignore_errors=True)
    for name in (".env", "src/.env"):
        (project / name).unlink(missing_ok=True)
    assert outcome(result) == in_order(command, project)


@pytest.mark.parametrize("raw", [True, False])
def test_the_sample_commands_work_on_a_clone_of_this_project(shared, tmp_path, raw):
    clone, here = tmp_path / "clone", Path(__file__).parents[2]
    if not (here / ".git").exists():
        pytest.skip("this is not a checkout of the repository")
    subprocess.run(["git", "clone", "--quiet", here, clone], check=True)
    text = (shared / "commands" / "coding.txt").read_text().replace("ROOT", str(clone))
    commands = [""]
    for line in (line for line in text.splitlines() if not line.startswith("#")):
        commands[-1] += line
        commands[-1:] = [commands[-1] + "\n"] if commands[-1].count('"') % 2 else [commands[-1], ""]
    with open_corpus(clone, raw=raw) as folder:
        results = {
            command: Browser(folder).run(command)[1] if not raw else folder.run(command)
            for command in commands[:-1]
        }
        left_out = [each for each in folder.describe().left_out if each[1] not in IN_PART]
    assert all(name == ".git/" or not name.startswith(".") for name, _ in left_out)
    for name, _ in left_out:
        shutil.rmtree(clone / name) if name.endswith("/") else (clone / name).unlink()
    for command, result in results.items():
        assert outcome(result) == in_order(command, clone) and not result.stderr, command


@pytest.mark.parametrize(
    "command",
    [
        "cd src && rg -n budget",
        "cd ROOT && rg -n budget ROOT/src",
        "cd src && sed -n 1,2p ../README.md",
        "pwd; echo ---; true",
    ],
)
def test_the_usual_forms_need_no_program(folder, project, command):
    result = folder.run(command.replace("ROOT", str(project)))
    assert result.route == "kernel" and result.stdout


@pytest.mark.parametrize(
    "command",
    [
        "cd ..",
        "cd",
        "cd -",
        "cd /",
        "cd src | ls",
        "cd src && cat ../../outside.md",
        "rg -q budget && cd src; ls",
        "cat ROOT/../outside.md",
        "cat ROOT-other/a",
        "cat ROOT/../*",
        "cat nothing/../README.md",
        "nl ../outside.md",
        "echo ../outside.md | xargs cat",
        "echo ROOT/../outside.md | xargs -I{} cat {}",
        "echo .. | xargs -I{} cat {}/outside.md",
        "xargs -a ../outside.md",
        "xargs cat < ../outside.md",
        "echo a | xargs sh",
        "echo a | xargs xargs",
        "echo -delete | xargs find .",
        "echo a | xargs rg --pre=sh x",
        "echo a | xargs rg -f",
        "echo a | xargs sed -i p",
        "echo p | xargs sed",
        "echo 1 | xargs awk",
        "echo 1 | xargs -I{} awk {} README.md",
        "echo ../outside.md | xargs -I{} grep -f {} README.md",
        "echo README.md out | xargs uniq",
        "echo a | xargs -n0",
        "rg -l0 budget | xargs cat",
        "awk '# a comment\nBEGIN { system(\"ls\") }'",
        'awk \'BEGIN { x\n/"/; system("ls") } #"\'',
        "awk 'BEGIN { print 1,\n2 > \"out\" }'",
        'awk \'BEGIN { x = "a\\\n"; system("ls") } #"\'',
    ],
)
def test_what_could_leave_the_folder_or_write_is_refused(folder, project, command):
    assert folder.run(command.replace("ROOT", str(project))).route == "refused"


@pytest.mark.parametrize(
    "command",
    [
        "cat ROOT/.env ROOT/src/.env ROOT/src/.private/notes.md",
        "cat ROOT/.* ROOT/*/.*",
        "rg -uuu -b . ROOT",
        "grep -R . ROOT/src/..",
        "cd src && cat .env ../.env deep/../.env",
        "cd src/deep && grep -rb . ../.. && ls -aR .. && find ../..",
        "cd src/.private; cat notes.md",
        "echo .env ROOT/.env | xargs cat",
        "echo --files0-from=.env | xargs sort",
        "echo -f.env | xargs grep -v x",
        "grep -vf ROOT/.env README.md",
    ],
)
def test_what_is_left_out_stays_out_of_reach(tmp_path, command):
    project = write_folder(tmp_path / "project", FILES | SECRETS)
    with Folder(project) as folder:
        result = folder.run(command.replace("ROOT", str(project)))
    assert b"SECRET" not in result.stdout + result.stderr
    assert b".env" not in result.stdout and b".private" not in result.stdout
    # Landlock would say this, so its absence shows that the folder is confined without it.
    assert b"Permission denied" not in result.stderr


def test_a_name_from_the_input_of_xargs_is_never_an_option(folder, project):
    write_folder(project, {"--pre=sh": "budget\n"})
    assert folder.run("echo --pre=sh | xargs rg budget").stdout == b"budget\n"


@pytest.mark.parametrize(
    ("command", "places"),
    [
        ("cd src && rg -n budget", [("src/a.py", 2), ("src/deep/c.py", 1)]),
        ("cd src && rg -n budget . | head -n 1", [("src/a.py", 2)]),
        ("cd src; grep -n budget a.py", [("src/a.py", 2)]),
        ("cd src && rg -n ^one ..", [("README.md", 1)]),
        ("cd src && rg -n budget ../docs deep", [("docs/a b.md", 2), ("src/deep/c.py", 1)]),
        ("rg -n -B1 '^budget =' ROOT", [("src/a.py", 1), ("src/a.py", 2)]),
        ("rg -n '^budget' ROOT/src/a.py", [("src/a.py", 2)]),
        ("grep -n two README.md || echo none", [("README.md", 2)]),
        ("nl -ba README.md | sed -n 2,4p", [("README.md", 2), ("README.md", 3), ("README.md", 4)]),
        ("cd ROOT/src && nl -b a deep/c.py | tail -n 1", [("src/deep/c.py", 2)]),
    ],
)
def test_hits_have_their_places_from_the_top(folder, project, command, places):
    result = folder.run(command.replace("ROOT", str(project)))
    assert result.form.is_verbatim
    assert [(hit.file, hit.line, hit.text) for hit in result.hits] == [
        (name, line, FILES[name].split("\n")[line - 1]) for name, line in places
    ]


@pytest.mark.parametrize(
    "command",
    [
        "echo README.md:1:made up",
        "printf 'made up' | rg made",
        "cat README.md; echo made up",
        "rg absent || echo made up",
        "cat README.md | echo made up",
        "cat names.txt | xargs echo made up",
        "nl -ba -s 'made up' README.md",
        "nl README.md",
        "cd 'made up' 2>&1; cat README.md",
        "pwd",
    ],
)
def test_text_that_a_command_makes_up_is_not_verbatim(folder, command):
    result = folder.run(command)
    assert result.stdout and not result.form.is_verbatim


@pytest.mark.parametrize("command", ["cd src && cat .env", "cat ROOT/src/.env", "cd src && nl ../src/.env"])
def test_a_file_that_is_left_out_is_explained(tmp_path, command):
    project = write_folder(tmp_path / "project", FILES | SECRETS)
    with Folder(project) as folder:
        assert b"src/.env is left out" in folder.run(command.replace("ROOT", str(project))).stderr
        assert b"src/.private/ is left out" in folder.run("cd src/.private").stderr


def test_several_roots_are_known_by_their_real_paths(tmp_path):
    write_folder(tmp_path, {"one/a.md": "x\n", "far/two/b.md": "x\n", "c.md": "x\n", "other.md": "x\n"})
    with Folder([tmp_path / "one", tmp_path / "far/two", tmp_path / "c.md"]) as folder:
        for command in ("rg -n x {0}/one {0}/c.md", "wc -l {0}/far/two/* {0}/c.md", "cd {0}/far/two && pwd"):
            command = command.format(tmp_path)
            assert outcome(folder.run(command)) == in_order(command, tmp_path)
        assert folder.run(f"rg -n x {tmp_path}/far/two").hits[0].file == "two/b.md"
        assert folder.run(f"cd {os.fsdecode(folder.run('pwd').stdout)} ls").stdout == b"c.md\none\ntwo\n"
        assert folder.run(f"cat {tmp_path}/other.md").route == "refused"


@pytest.mark.parametrize(
    "command", ["rg -b . ROOT", "rg -l0 . | xargs -0 -n1 cat", "echo a rather long line of text"]
)
def test_output_is_cut_at_the_limit(folder, project, command):
    command = command.replace("ROOT", str(project))
    result = folder.run(command, max_bytes=20)
    assert result.truncated and result.stdout == folder.run(command).stdout[:20]


def test_output_that_cannot_be_held_is_refused_unless_its_start_is_enough(folder, project, monkeypatch):
    monkeypatch.setattr(in_parts, "MOST_HELD", 1 << 20)
    write_folder(project, {"long.txt": "line\n" * 500_000})
    assert folder.run(f"rg -b line {project}/long.txt | head -n 1").stdout == b"0:line\n"
    assert folder.run(f"rg -b line {project}/long.txt | wc -l").route == "refused"


def test_a_second_try_keeps_the_folder_and_xargs(folder):
    assert folder.run("cd src && rg -l BUDGET | xargs -r wc -l", assist=True).stdout.startswith(b" 2 a.py\n")


@pytest.mark.parametrize("command", ["nl corpus.jsonl", "cd .", "echo a", "ls | xargs cat", "pwd", "true"])
def test_a_corpus_file_takes_none_of_them(tmp_path, command):
    corpus = Corpus(write_folder(tmp_path, {"corpus.jsonl": "a\n"}) / "corpus.jsonl")
    assert corpus.run(command).stderr.decode().endswith(f"one of: {', '.join(PROGRAMS)}.")
    assert b"must be on one line" in corpus.run("rg 'a\nb'").stderr


def test_no_wildcard_and_no_script_sees_the_links_behind_a_path(folder, project):
    for test in ("-path '*/grepseek-*'", "-regex '.*/grepseek-.*'", "-not -path '*/deep/*'"):
        command = f"find {project}/src -type f {test} -name '*.py'"
        assert outcome(folder.run(command)) == in_order(command, project)
    for command in ("cd src && awk 'FILENAME==1' ../README.md", f"find {project} -printf %h"):
        assert b"go down from the working folder" in folder.run(command).stderr


@pytest.mark.parametrize("name", [".vault_pass", ".kube/config", ".bash_history", ".docker/config.json"])
def test_a_tracked_file_of_credentials_is_left_out(tmp_path, name):
    write_folder(tmp_path, {name: "hunter2", ".editorconfig": "hunter2"})
    subprocess.run("git init -q . && git add -f .", shell=True, cwd=tmp_path, check=True)
    with Folder(tmp_path) as folder:
        assert folder.run("rg -l hunter2").stdout == b".editorconfig\n"

import os
import random
import subprocess

import pytest

from grepseek.corpus.documents.updating import Updater
from grepseek.search.selection.folder_walk import roots_of
from tests.folders import write_folder


def listed(*paths):
    return Updater(roots_of(paths)).tree.current().below("")


def test_the_files_are_those_that_ripgrep_lists(tmp_path):
    names = [
        *("a.md", "a b.md", "a/z.md", "a.log", "keep.log", "top.txt", "a/top.txt", "Z.md", "é.md"),
        *("build/x.md", "a/build", "a/b/deep.log", "a/b/note.md", "a/b/c/note.md", ".env", ".notes/x.md"),
    ]
    ignores = {
        ".gitignore": "\ufeff*.log\r\n!keep.log\r\n/top.txt\r\nbuild/\r\n!build/x.md\r\n# a.md\r\n",
        "a/b/.gitignore": "!deep.log\n/note.md\nbad\\",
    }
    write_folder(tmp_path, dict.fromkeys(names, "") | ignores)
    rg = ["rg", "--files", "--sort=path", "--no-require-git", "--no-ignore-parent", "--no-ignore-global"]
    expected = subprocess.run(rg, cwd=tmp_path, capture_output=True, text=True).stdout.splitlines()
    assert len(expected) == 10
    assert listed(tmp_path) == expected


def test_the_repository_counts_unless_it_ignores_the_whole_folder(tmp_path):
    files = dict.fromkeys([".git/HEAD", "src/a.py", "src/a.pyc", "data/a.csv"], "")
    write_folder(tmp_path, files | {".gitignore": "*.pyc\ndata/\n"})
    assert listed(tmp_path / "src") == ["a.py"]
    assert listed(tmp_path / "data") == ["a.csv"]


@pytest.mark.parametrize("whole", ["data/", "/data", "data/*", "data/**", "*"])
def test_a_repository_that_ignores_the_whole_folder_still_keeps_its_secrets(tmp_path, whole):
    files = dict.fromkeys(
        [".git/HEAD", "data/a.csv", "data/key.pem", "data/old/key.pem", "data/private/b"], ""
    )
    write_folder(tmp_path, files | {".gitignore": f"*.pem\n{whole}\nprivate/\n"})
    assert listed(tmp_path / "data") == ["a.csv"]


def test_a_list_of_what_may_be_seen_is_never_set_aside(tmp_path):
    files = dict.fromkeys([".git/HEAD", "data/key.pem"], "")
    write_folder(tmp_path, files | {".gitignore": "*\n!*/\n!*.md\n"})
    assert listed(tmp_path / "data") == []


@pytest.mark.parametrize(
    ("exception", "names"),
    [
        ("docs/index.md", ["a.csv"]),
        ("/README.md", ["a.csv"]),
        ("data/b.csv", []),
        ("**/b.csv", []),
        ("b.csv", []),
    ],
)
def test_only_an_exception_that_could_be_in_the_folder_makes_such_a_list(tmp_path, exception, names):
    write_folder(tmp_path, {".git/HEAD": "", "data/a.csv": "", ".gitignore": f"data/*\n!{exception}\n"})
    assert listed(tmp_path / "data") == names


def test_a_folder_inside_another_keeps_that_ones_rules(tmp_path):
    write_folder(tmp_path, {".gitignore": "*.pem", "in/key.pem": "", "in/a.md": ""})
    assert [name.rpartition("/")[2] for name in listed(tmp_path / "in", tmp_path)] == ["a.md"]


def test_no_link_is_followed_and_no_pipe_opened(tmp_path):
    folder = write_folder(tmp_path, {"notes/a.md": "", "outside.md": ""}) / "notes"
    for name, target in {"out.md": "../outside.md", "up": "..", "same.md": "a.md", "loop": "loop"}.items():
        (folder / name).symlink_to(target)
    os.mkfifo(folder / "pipe")
    tree = Updater(roots_of(folder)).tree
    assert tree.current().below("") == ["a.md"]
    assert sorted(tree.reasons()[0]) == ["out.md", "pipe", "up"]


@pytest.mark.parametrize("seed", range(25))
def test_every_kind_of_ignore_file_counts_as_it_does_for_ripgrep(tmp_path, seed):
    chance, folders = random.Random(seed), ["", "top/", "top/a/", "top/a/b/", "top/c/"]
    patterns = ["*.pem", "!key.pem", "b/", "!b/", "/x.md", "a/x.md", "**/c/*.md", "!x.md", "y.*", "!y.log"]
    files = {folder + name: "" for folder in folders for name in ("key.pem", "x.md", "y.log", "kept")}
    repositories = ["", *chance.sample(folders[1:], chance.randint(0, 1))]
    rules = [folder + name for folder in folders for name in (".gitignore", ".ignore", ".rgignore")]
    for name in [*chance.sample(rules, 5), *(f"{folder}.git/info/exclude" for folder in repositories)]:
        files[name] = "\n".join(chance.sample(patterns, 2))
    top = write_folder(tmp_path, files) / "top"
    printed = subprocess.run(["rg", "--files", "--sort=path"], cwd=top, capture_output=True, text=True)
    assert listed(top) == printed.stdout.splitlines()


def test_several_paths_get_names_that_tell_them_apart(tmp_path):
    write_folder(tmp_path, dict.fromkeys(["x/notes/a.md", "y/notes/a.md", "y/.b.md", "lease.pdf"], ""))
    given = ["y/notes", "x/notes", "lease.pdf", "y/.b.md", "x/notes", "y/notes/a.md"]
    assert listed(*(tmp_path / each for each in given)) == [
        ".b.md",
        "lease.pdf",
        "x/notes/a.md",
        "y/notes/a.md",
    ]
    assert listed(tmp_path / "x/notes", tmp_path / "y/notes") == ["x/notes/a.md", "y/notes/a.md"]

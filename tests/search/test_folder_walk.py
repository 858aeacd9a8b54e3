import os
import subprocess

import pytest

from grepseek.search.folder_walk import list_files
from tests.folders import write_folder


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
    assert list_files(tmp_path).files == expected


def test_the_repository_counts_unless_it_ignores_the_whole_folder(tmp_path):
    files = dict.fromkeys([".git/HEAD", "src/a.py", "src/a.pyc", "data/a.csv"], "")
    write_folder(tmp_path, files | {".gitignore": "*.pyc\ndata/\n"})
    assert list_files(tmp_path / "src").files == ["a.py"]
    assert list_files(tmp_path / "data").files == ["a.csv"]


@pytest.mark.parametrize("whole", ["data/", "/data", "data/*", "data/**", "*"])
def test_a_repository_that_ignores_the_whole_folder_still_keeps_its_secrets(tmp_path, whole):
    files = dict.fromkeys(
        [".git/HEAD", "data/a.csv", "data/key.pem", "data/old/key.pem", "data/private/b"], ""
    )
    write_folder(tmp_path, files | {".gitignore": f"*.pem\n{whole}\nprivate/\n"})
    assert list_files(tmp_path / "data").files == ["a.csv"]


def test_no_link_is_followed_and_no_pipe_opened(tmp_path):
    folder = write_folder(tmp_path, {"notes/a.md": "", "outside.md": ""}) / "notes"
    for name, target in {"out.md": "../outside.md", "up": "..", "same.md": "a.md", "loop": "loop"}.items():
        (folder / name).symlink_to(target)
    os.mkfifo(folder / "pipe")
    listing = list_files(folder)
    assert listing.files == ["a.md"]
    assert sorted(listing.left_out) == ["out.md", "pipe", "up"]

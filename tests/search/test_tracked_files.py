"""Hidden files are searched if Git tracks them."""

import random
import subprocess

import pytest

from grepseek.corpus.documents.updating import Updater
from grepseek.search import chosen_roots
from grepseek.search.tree.folder import Folder
from grepseek.search.tree.live import LiveTree
from tests.folders import write_folder
from tests.oracle import oracle, outcome

SEEN = [
    ".env.example",
    ".github/workflows/ci.yml",
    ".gitignore",
    "a.md",
    "src/.keep",
    f"src/{'long' * 40}.py",
]
SEEN += ["z/.last"]
TRACKED_AND_LEFT_OUT = [".env", ".env.test", ".npmrc", ".ssh/id_rsa", ".aws/credentials", ".ignored"]
UNTRACKED = [".notes.md", ".github/mine.md", ".github/drafts/a.md", ".private/a.md"]


def git(folder, *arguments):
    identity = ["-c", "user.name=A", "-c", "user.email=a@example.com", "-c", "commit.gpgsign=false"]
    subprocess.run(["git", *identity, *arguments], cwd=folder, check=True, capture_output=True)


def make_repository(folder, *options):
    write_folder(
        folder, dict.fromkeys(SEEN + TRACKED_AND_LEFT_OUT, "text\n") | {".gitignore": ".ignored\ntext\n"}
    )
    git(folder, "init", *options)
    git(folder, "add", "--force", ".")
    return write_folder(folder, dict.fromkeys(UNTRACKED, "text\n"))


@pytest.fixture
def repository(tmp_path):
    return make_repository(tmp_path / "repository")


def listed(path, **choices):
    return Updater(chosen_roots(path, **choices)).tree.current().below("")


def searched(path, **choices):
    """Both as raw files and as documents, by the kernel and by the real programs."""
    with Folder(path, **choices) as folder:
        names = folder.run("rg -l text").stdout.decode().splitlines()
        for command in ("rg -lP text", "grep -rL absent", "find . -type f | cut -c3-"):
            assert sorted(folder.run(command).stdout.decode().splitlines()) == sorted(names), command
    assert listed(path, **choices) == names
    return names


@pytest.mark.parametrize("object_format", ["sha1", "sha256"])
@pytest.mark.parametrize("version", ["2", "3", "4"])
def test_tracked_files_are_seen_in_every_form_of_index(tmp_path, object_format, version):
    repository = make_repository(tmp_path, f"--object-format={object_format}")
    git(repository, "commit", "-m", "Start")
    if version != "2":
        git(repository, "update-index", "--skip-worktree", ".gitignore")
    git(repository, "update-index", "--index-version", version)
    assert searched(repository) == SEEN


def test_a_folder_inside_a_repository_and_a_worktree_have_them_too(repository, tmp_path):
    assert searched(repository / "src") == [".keep", f"{'long' * 40}.py"]
    git(repository, "commit", "-m", "Start")
    git(repository, "worktree", "add", tmp_path / "other")
    git(repository, "rm", "--cached", ".gitignore")
    assert searched(tmp_path / "other") == SEEN


def test_the_users_globs_still_decide(repository):
    assert searched(repository, exclude=[".github", "src"]) == [
        ".env.example",
        ".gitignore",
        "a.md",
        "z/.last",
    ]
    assert searched(repository, include=["*.md"]) == SEEN
    assert set(searched(repository, include=[".github"])) - set(SEEN) == {
        ".github/mine.md",
        ".github/drafts/a.md",
    }
    assert set(searched(repository, include=[".github/mine.md"])) - set(SEEN) == {".github/mine.md"}


def test_ls_and_globs_hide_them_as_usual(repository):
    with Folder(repository) as folder:
        for command in ("ls", "ls -d *", "ls -A src", "cat .gitignore", "rg -n text .github/workflows"):
            assert outcome(folder.run(command)) == oracle(command, repository)


def test_a_running_search_sees_git_add_and_is_not_slowed_by_git_status(repository, monkeypatch):
    with Folder(repository) as folder:
        for _ in range(3):
            assert folder.run("cat .notes.md").exit_code == 1
        git(repository, "add", ".notes.md")
        assert folder.run("cat .notes.md").stdout == b"text\n"
        git(repository, "rm", "--cached", ".notes.md")
        assert folder.run("cat .notes.md").exit_code == 1
        if folder._tree._events.is_open:
            monkeypatch.setattr(LiveTree, "_look_at_all", lambda _: pytest.fail("it walked the whole folder"))
        write_folder(repository, {"a.md": "new\n", "src/.keep": "new\n"})
        git(repository, "add", "a.md")
        git(repository, "status")
        assert folder.run("rg -l new").stdout == b"a.md\nsrc/.keep\n"


def test_a_damaged_index_shows_no_more_than_a_sound_one(repository):
    index, rng = repository / ".git" / "index", random.Random(0)
    sound = index.read_bytes()
    for at in range(0, len(sound), 7):
        for damaged in (sound[:at], sound[:at] + rng.randbytes(3) + sound[at + 3 :]):
            index.write_bytes(damaged)
            assert {"a.md"} <= set(listed(repository)) <= set(SEEN)

"""Seeded folders, changes to them and commands on them, and how the real programs are put in path order."""

import os
import re
import shlex
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path

from grepseek.search.command.parsing import parse_list
from tests.generated import KERNEL_STAGES, PROGRAM_STAGES, WORDS, make_filter

NAMES = [
    "a",
    "a.md",
    "a-b.md",
    "a b.txt",
    "B.MD",
    "b.py",
    "c.log",
    "é.txt",
    "\udcff.md",
    "sub",
    "sub.d",
    "z",
    ".h",
]
FOLDERS = ["", "", "a", "sub", "sub/deep", "sub.d", "a/b.py", "build", ".hidden"]
RULE_FILES = [".gitignore", ".gitignore", ".ignore", ".rgignore", ".git/info/exclude"]
RULES = ["*.log", "build/", "/z", "deep", "!c.log", "!.h", "sub/*.md", "!a.md", "*.py", "!build"]
CHOICES = {
    "rg": [
        *(
            "-g '*.md'",
            "-g '!*.md'",
            "-g '!sub'",
            "-g '!**/deep/**'",
            "--iglob '*.md' -g '!a*'",
            "-g '*.txt'",
        ),
        *(
            "-t py",
            "-t md -t txt",
            "-T markdown",
            "-T py -g '!é*'",
            "--max-depth 1",
            "-d 2",
            "-l",
            "-c",
            "-n",
        ),
    ],
    "grep": [
        *("--include='*.md'", "--exclude='a*'", "--exclude-dir=deep", "--include='*.md' --exclude=a.md"),
        *("--exclude='*.md' --include=a.md", "--exclude-dir='s*'", "-I", "-I", "-l", "-c", "-n"),
    ],
}


def make_text(rng, words):
    lines = [
        " ".join(rng.choices(words, k=rng.choice([0, 1, 2, 5]))) for _ in range(rng.choice([0, 1, 4, 30]))
    ]
    text = rng.choice(["\n", "\n", "\r\n"]).join(lines) + rng.choice(["\n", "\n", ""])
    data, cut = text.encode(), rng.randint(0, len(text))
    odd = [
        *(text.encode(name) for name in ("utf-8-sig", "utf-8-sig", "utf-16")),
        b"\xfe\xff" + text.encode("utf-16-be") + rng.choice([b"", b"", b"\xd8"]),
        b"BIN\0" + data,
        data[:cut] + b"\xe9" + data[cut:],
        rng.choice([data[:cut] + b"\0" + data[cut:], data + b"-" * 70_000 + b"\n\0" + data, data]),
    ]
    return rng.choice(odd) if rng.random() < 0.2 else data


class GeneratedTree:
    def __init__(self, root, rng):
        self.root, self.rng, self.words = root, rng, rng.sample(WORDS, 12)
        root.mkdir()
        # Only the index is in the tree, where a change may move or remove any other part of a repository.
        self._git_folder = root.with_name(f"{root.name}.git")
        subprocess.run(["git", "init", "--quiet", "--bare", self._git_folder], check=True)
        self._write(root / "kept.txt", " ".join(self.words).encode())
        for _ in range(25):
            self.change(only_adding=True)

    def change(self, only_adding=False):
        rng = self.rng
        present = [path for path in sorted(self.root.rglob("*")) if path.name != "kept.txt"]
        files = [path for path in present if path.is_file() and not path.is_symlink() and path.name in NAMES]
        new = self.root / rng.choice(FOLDERS) / rng.choice(NAMES)
        kind = rng.choice(
            ["write"] * 8
            + ["rules", "track"]
            + ["edit", "append", "remove", "move", "link"] * 2 * (not only_adding)
        )
        try:
            if kind == "write":
                self._write(new, make_text(rng, self.words))
            elif kind == "rules":
                self._write(new.parent / rng.choice(RULE_FILES), "\n".join(rng.sample(RULES, 3)).encode())
            elif kind == "track":
                hidden = [path for path in files if "/." in f"/{path.relative_to(self.root)}"]
                (self.root / ".git").mkdir(exist_ok=True)
                self._git(
                    "update-index", rng.choice(["--add", "--add", "--force-remove"]), rng.choice(hidden)
                )
            elif kind == "edit":  # which keeps the size and the time
                before = (path := rng.choice(files)).stat()
                path.write_bytes(path.read_bytes().swapcase())
                os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
            elif kind == "append":
                with rng.choice(files).open("ab") as file:
                    file.write(rng.choice(self.words).encode())
            elif kind == "remove":
                path = rng.choice(present)
                shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink()
            elif kind == "move":
                rng.choice(present).rename(rng.choice([new, new.parent]))
            else:
                # A write through a new hard link in a folder that is not searched is a known miss.
                rng.choice([new.symlink_to, (self.root / new.name).hardlink_to])(rng.choice(files))
        except (OSError, IndexError):
            pass  # A file was in the way of a folder, or the like.

    def _write(self, path, data):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)

    def command(self):
        rng, files = self.rng, [name for name in self.files() if name.isprintable()]
        folders = sorted({name.rpartition("/")[0] for name in files} - {""})
        paths = [shlex.quote(rng.choice(["", "./"]) + name) for name in (*files, "absent")]
        paths += [rng.choice(["", "./"]) + shlex.quote(name) + rng.choice(["", "/"]) for name in folders * 3]

        def make_input(program):
            where = rng.choice(["", "", ".", "./", rng.choice(paths), " ".join(rng.choices(paths, k=2))])
            recursive = "-r" * (program == "grep")
            return [where, recursive, *rng.sample(CHOICES[program], rng.choice([0, 0, 1, 2]))]

        if (chance := rng.random()) < 0.8:
            stages = [make_filter(rng, self.words, make_input=make_input).replace("--hidden", "")]
        elif chance < 0.88:
            stages = [" ".join(["rg --files", *make_input("rg")])]
        else:
            stages = [
                f"{rng.choice(['cat', 'cat', 'tail -n 1', *KERNEL_STAGES])} {shlex.quote(rng.choice(files))}"
            ]
        for _ in range(rng.choice([0, 0, 0, 1, 2])):
            stages.append(
                rng.choice([make_filter(rng, self.words), *rng.sample(KERNEL_STAGES, 2), PROGRAM_STAGES[1]])
            )
        return " | ".join(stages).replace("*.jsonl", "*.md")

    def _git(self, *arguments):
        environment = os.environ | {"GIT_INDEX_FILE": str(self.root / ".git" / "index")}
        command = ["git", "--git-dir", self._git_folder, "--work-tree", ".", *arguments]
        return os.fsdecode(
            subprocess.run(command, cwd=self.root, env=environment, capture_output=True).stdout
        )

    def files(self):
        """Those that ripgrep lists, and those that it passes over only for being hidden and Git tracks."""
        listed = self.listed_by_ripgrep()
        tracked = {
            name
            for name in self._git("ls-files", "-z").split("\0")[:-1]
            if not any((self.root / above / ".git").exists() for above in Path(name).parents[:-1])
        }
        if not tracked:
            return listed
        return [name for name in self.listed_by_ripgrep("--hidden") if name in tracked or name in listed]

    def listed_by_ripgrep(self, *options):
        with self.in_a_repository():
            listed = subprocess.run(
                ["rg", "--files", "--sort=path", *options], cwd=self.root, capture_output=True
            )
        return os.fsdecode(listed.stdout).splitlines()

    @contextmanager
    def in_a_repository(self):
        """Only there does ripgrep heed a .gitignore, which a search heeds everywhere."""
        (self.root.parent / ".git").mkdir()
        yield
        (self.root.parent / ".git").rmdir()

    def copy_of_what_is_searched(self, folder):
        """Only the files that are searched, so that a glob or grep -r cannot reach the others."""
        shutil.rmtree(folder, ignore_errors=True)
        for name in self.files():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(self.root / name, folder / name)
        return folder


def in_path_order(command, folder):
    """The command with --sort for ripgrep, and with grep's folders replaced by the files that it searches."""
    [pipeline] = parse_list(command)
    first, *later = [list(stage.argv) for stage in pipeline.stages]
    if any(stage[0] == "grep" and "-r" in stage for stage in later):
        return None  # It would search the folder, in no order.
    if first[0] == "rg":
        first[1:1] = ["--sort=path", "--hidden", "--no-ignore"]
    elif first[0] == "grep":
        is_value = {at + 1 for at, word in enumerate(first) if word in ("-e", "-A", "-C")}
        words = {at: word for at, word in enumerate(first) if at and at not in is_value}
        given = {at: word for at, word in words.items() if not word.startswith("-")}
        choices = {at: word for at, word in words.items() if word.startswith(("--include", "--exclude"))}
        named = [
            path for one in given.values() or [None] for path in _searched(one, choices.values(), folder)
        ]
        has_names = len(given) != 1 or (folder / min(given.values())).is_dir()
        options = [word for at, word in enumerate(first) if at and at not in given | choices]
        first = ["grep", *["-H"] * has_names, *options, *named] if named else None
    return first and " | ".join(map(shlex.join, [first, *later]))


def _searched(operand, choices, folder):
    if operand and not (folder / operand).exists():
        return [operand]
    asked = ["grep", "-racHZ", "x", *choices, *[operand] * bool(operand)]
    counts = os.fsdecode(subprocess.run(asked, cwd=folder, capture_output=True).stdout)
    return sorted(re.findall(r"(.*)\0", counts), key=lambda path: os.fsencode(path).split(b"/"))

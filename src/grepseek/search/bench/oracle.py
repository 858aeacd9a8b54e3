"""The definition of "exact": the real programs under bash, in a folder that holds only the corpus."""

import shlex
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from grepseek.search.command import parse
from grepseek.search.result import CORPUS_NAME, Result
from grepseek.search.sandbox import folder_holding, search_path

_LARGEST_COPY = 256 << 20


def run_oracle(command: str, folder: Path) -> Result:
    """`command` is not confined, so it must have passed the rules."""
    # Quoted anew, so that bash runs the words that the rules passed and expands nothing of its own.
    command = " | ".join(shlex.join(stage.argv) for stage in parse(command))
    environment = {"LC_ALL": "C", "PATH": search_path()}
    done = subprocess.run(
        ["bash", "-c", command], cwd=folder, env=environment, stdin=subprocess.DEVNULL, capture_output=True
    )
    return Result(done.stdout, done.stderr, done.returncode)


@contextmanager
def oracle_folder(corpus: Path) -> Iterator[Path]:
    """A large corpus is linked, not copied, so a command that walks the folder will not see it."""
    with folder_holding(corpus) as workspace:
        if corpus.stat().st_size <= _LARGEST_COPY:
            (workspace.folder / CORPUS_NAME).unlink()
            shutil.copy2(corpus, workspace.folder / CORPUS_NAME)
        yield workspace.folder

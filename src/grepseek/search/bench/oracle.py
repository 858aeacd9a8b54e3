"""The definition of "exact": the real programs under bash, in a folder that holds only the corpus."""

import shlex
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from grepseek.search.command import Stage, parse_list
from grepseek.search.result import CORPUS_NAME, Result
from grepseek.search.sandbox import folder_holding, search_path

_LARGEST_COPY = 256 << 20
_REDIRECTIONS = {"shown": "", "dropped": " 2>/dev/null", "merged": " 2>&1"}


def run_oracle(command: str, folder: Path) -> Result:
    """`command` is not confined, so it must have passed the rules."""
    # Quoted anew, so that bash runs the words that the rules passed and expands nothing of its own.
    pipelines = [f"{one.joint} {' | '.join(map(_quoted, one.stages))}" for one in parse_list(command)]
    command = " ".join(pipelines).removeprefix("; ")
    environment = {"LC_ALL": "C", "PATH": search_path()}
    done = subprocess.run(
        ["bash", "-c", command], cwd=folder, env=environment, stdin=subprocess.DEVNULL, capture_output=True
    )
    return Result(done.stdout, done.stderr, done.returncode)


def _quoted(stage: Stage) -> str:
    # sed judges its own scripts, and one that is never reached or that hides its errors has not been judged.
    argv = [stage.argv[0], *["--sandbox"] * (stage.argv[0] == "sed"), *stage.argv[1:]]
    stdin = "" if stage.stdin is None else f" < {shlex.quote(stage.stdin)}"
    return shlex.join(argv) + stdin + _REDIRECTIONS[stage.errors]


@contextmanager
def oracle_folder(corpus: Path) -> Iterator[Path]:
    """A large corpus is linked, not copied, so a command that walks the folder will not see it."""
    with folder_holding(corpus) as workspace:
        if corpus.stat().st_size <= _LARGEST_COPY:
            (workspace.folder / CORPUS_NAME).unlink()
            shutil.copy2(corpus, workspace.folder / CORPUS_NAME)
        yield workspace.folder

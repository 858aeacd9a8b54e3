"""The definition of "exact": the real programs under bash, in a folder that holds only what is searched."""

import os
import re
import shlex
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from grepseek import _native
from grepseek.search.command.options import Invocation, is_recursive_grep, read_options
from grepseek.search.command.parsing import Expand, Stage, expand_to_corpus, parse_list
from grepseek.search.command.rules import file_operands
from grepseek.search.result import CORPUS_NAME, Result
from grepseek.search.sandbox.workspace import folder_holding, search_path
from grepseek.search.selection.left_out import UNASKED, Why
from grepseek.search.tree.names import WorkingFolder
from grepseek.search.tree.order import fits_a_command_line, in_stable_order, naming_every_file

_LARGEST_COPY = 256 << 20
_REDIRECTIONS = {"shown": "", "dropped": " 2>/dev/null", "merged": " 2>&1"}
_IN_BATCHES = """
status=1 printed=
while mapfile -d '' -t -n 200 names && ((${#names[@]})); do
    "${@:3}" "${names[@]}" >"$1/lines"
    case $? in 0) ((status == 1)) && status=0 ;; 2) status=2 ;; esac
    if [[ -s $1/lines ]]; then printf %s "${printed:+$2}" | cat - "$1/lines" || exit; printed=yes; fi
done <"$1/names"
exit $status
"""


def run_oracle(
    command: str,
    folder: Path,
    expand: Expand = expand_to_corpus,
    arrange: Callable[[Stage], list[Stage]] = lambda stage: [stage],
) -> Result:
    """`command` is not confined, so it must have passed the rules, with its globs expanded in this way."""
    # Quoted anew, so that bash runs the words that the rules passed and expands nothing of its own.
    script = " ".join(
        f"{one.joint} {' | '.join(_quoted(each) for stage in one.stages for each in arrange(stage))}"
        for one in parse_list(command, expand)
    )
    environment = {"LC_ALL": "C", "PATH": search_path()}
    # ripgrep reads the user's own Git excludes, as a search of a folder does.
    environment |= {name: os.environ[name] for name in ("HOME", "XDG_CONFIG_HOME") if name in os.environ}
    # A glob may expand to more than one argument can hold.
    with tempfile.NamedTemporaryFile() as file:
        file.write(os.fsencode(script.removeprefix("; ")))
        file.flush()
        done = subprocess.run(
            ["bash", file.name], cwd=folder, env=environment, stdin=subprocess.DEVNULL, capture_output=True
        )
    return Result(done.stdout, done.stderr, done.returncode)


def run_oracle_in_path_order(command: str, folder: Path, files: _native.Files) -> Result:
    """In the folder itself, hidden files and all. `grep -r` has no order, so it is given names.

    `rg` is told of the files that only GrepSeek leaves out.
    """
    left_out = [
        "--glob=!/" + re.sub(r"[][{}*?\\ ]", r"\\\g<0>", name)
        for name, why, _ in files.left_out()
        if Why[why] in UNASKED or Why[why] in (Why.Excluded, Why.Bytecode)
    ]
    if not any((above / name).exists() for above in (folder, *folder.parents) for name in (".git", ".jj")):
        left_out.append("--no-require-git")

    def arrange(stage: Stage) -> list[Stage]:
        if stage.argv[0] == "rg":
            # The last glob that fits a file decides, so ours follow the command's.
            end = stage.argv.index("--") if "--" in stage.argv else len(stage.argv)
            argv = ("rg", "--sort=path", *stage.argv[1:end], *left_out, *stage.argv[end:])
            return [replace(stage, argv=argv)]
        call = read_options(stage)
        if call.broken or not is_recursive_grep(call):
            return [stage, *(Stage((each.program,)) for each in in_stable_order(call, files)[1:])]
        if (named := naming_every_file(call, files)) is call:
            return [stage]
        if fits_a_command_line(named):
            return [replace(stage, argv=("grep", *named.option_words, "--", *named.operands))]
        return [replace(stage, argv=_grep_in_batches(named, Path(tempfile.mkdtemp(dir=scratch))))]

    with tempfile.TemporaryDirectory() as scratch:
        return run_oracle(command, folder, WorkingFolder(files=files).expand, arrange)


def _grep_in_batches(call: Invocation, scratch: Path) -> tuple[str, ...]:
    """The words of a command that prints what one grep would, for more names than one grep can take."""
    names = file_operands(call)
    (scratch / "names").write_bytes(b"\0".join(map(os.fsencode, names)))
    has_groups = call.has("context", "after-context", "before-context") and not call.has(
        "count", "files-with-matches", "files-without-match", "no-group-separator"
    )
    between = f"{['--', *call.values('group-separator')][-1]}\n" if has_groups else ""
    grep = ("grep", *call.option_words, "--", *call.operands[: -len(names)])
    return ("bash", "-c", _IN_BATCHES, "bash", str(scratch), between, *grep)


def _quoted(stage: Stage) -> str:
    # sed judges its own scripts, and one that is never reached or that hides its errors has not been judged.
    argv = [stage.argv[0], *(["--sandbox"] if stage.argv[0] == "sed" else []), *stage.argv[1:]]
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

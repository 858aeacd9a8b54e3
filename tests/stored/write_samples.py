"""Writes the samples anew. It runs only on the releases that they are named after, as README.md shows.

A failing test is never a reason to run it. Adding a sample is.
"""

import contextlib
import io
import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

import grepseek
from tests import scripted
from tests.release import chat
from tests.release.support import PLACEHOLDER, run
from tests.stored.support import FIRST_RELEASE, HERE, RELEASE, command_of, lay_out_inputs, raw_agent
from tests.training.questions.town import honest

# The process dies with no clean-up, as under SIGKILL, once a given file has a given number of rows.
_KILLED = """
import importlib, os, sys
from pathlib import Path
from grepseek.cli.main import main

module, file, rows, *command = sys.argv[1:]
Journal = importlib.import_module(module).Journal

def append(self, row, append=Journal.append):
    append(self, row)
    if Path(self._file.name).name == file and len(self.ids) == int(rows):
        os._exit(137)

Journal.append = append
main(command)
"""
_JOURNALS = {RELEASE: "grepseek.runs.folder", FIRST_RELEASE: "grepseek.evaluation.run_folder"}
_CITED = 'It was "designed by Ilse Marrow" [1]. It was opened by a queen [7].'


def check_is_release(python, release):
    where = subprocess.check_output([python, "-c", "import grepseek; print(grepseek.__file__)"], text=True)
    package = Path(where.strip()).parent
    archive = subprocess.check_output(["git", "archive", f"{release}:src/grepseek"], cwd=HERE.parents[1])
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        for member in filter(tarfile.TarInfo.isfile, files):
            path = package / member.name
            if not path.is_file() or path.read_bytes() != files.extractfile(member).read():
                sys.exit(f"{path} is not as in {release}")


def write_killed(name, file, rows, url=None, python=sys.executable, release=RELEASE):
    killed = subprocess.run(
        [python, "-c", _KILLED, _JOURNALS[release], file, str(rows), *command_of(name, url)]
    )
    assert killed.returncode == 137, name


def write_finished(name, finished, url=None):
    shutil.copytree(name, finished)
    assert run(*command_of(name, url), "--out-dir", finished, "--resume") == 0, name


def write_runs():
    for name, script in (("eval-documents", chat.agent), ("eval-raw", raw_agent), ("eval-lines", chat.agent)):
        with chat.ChatServer(script) as server:
            write_killed(name, "predictions.jsonl", 2, server.url)
    write_killed("coldstart", "traces.jsonl", 2)
    with scripted.ScriptedServer(honest) as server:
        write_killed("questions", "attempts.jsonl", 5, server.url)
        write_finished("questions", "questions-finished", server.url)
        write_killed("adapt-in-coldstart", "traces.jsonl", 2, server.url)
        write_killed("adapt-in-sft", "metrics.jsonl", 2, server.url)
    write_finished("adapt-in-sft", "adapt-finished")


def write_checked_model():
    """Only a model that is trained from one with the default model's record gets every field of a record."""
    with tempfile.TemporaryDirectory() as temporary:
        start, trained = shutil.copytree("base", f"{temporary}/start"), f"{temporary}/sft"
        shutil.copy(Path(grepseek.__file__).parent / "agent/tiny/grepseek.json", start)
        data = ["--input", "adapt-finished/coldstart", "--recipe", "adapt.toml"]
        assert run("train", "sft", *data, "--model", start, "--out-dir", trained) == 0
        shutil.copytree(f"{trained}/model", "checked")


def write_trajectory(file, script, *arguments, model="scripted"):
    with (
        scripted.ScriptedServer(script, models=[model]) as server,
        contextlib.redirect_stdout(io.StringIO()) as output,
    ):
        options = ["--corpus", "archive", "--base-url", server.url, "--no-rerank", "--json"]
        assert run("ask", *arguments, *options) == 0
    Path(file).write_text(output.getvalue())


def write_samples():
    write_runs()
    write_checked_model()
    searches = scripted.native(chat.search_for("Vantor Bridge"), chat.search_for("Drover"))
    write_trajectory("cited.json", [searches, _CITED], chat.QUESTION, "--cite")
    guess = [scripted.call(chat.search_for("Vantor Bridge")), scripted.answer("Ilse Marrow")]
    question = "Who painted the ceiling of Zorn Chapel?"
    write_trajectory("withheld.json", guess, question, model=str(Path("checked").resolve()))
    assert run("corpus", "build", "archive", "--out", "archive.jsonl") == 0


def write_recut_sample(python):
    with chat.ChatServer() as server:
        write_killed("eval-recut", "predictions.jsonl", 2, server.url, python, FIRST_RELEASE)


def is_stored(path):
    """Leaves out what no version reads, and the checkpoints of stages that are done."""
    unread = path.suffix in (".png", ".html") or path.name in ("README.md", "training_args.bin", ".lock")
    spare = path.parts[0] == "adapt-finished" and "checkpoints" in path.parts
    return path.is_file() and not (unread or spare)


def store(release, write):
    with tempfile.TemporaryDirectory() as temporary:
        folder = lay_out_inputs(Path(temporary).resolve() / "samples")
        config = Path(temporary, "config.toml")
        config.touch()
        os.environ.update(GREPSEEK_CACHE=f"{temporary}/cache", GREPSEEK_CONFIG=str(config))
        with contextlib.chdir(folder):
            inputs = set(Path().rglob("*"))
            write()
            samples = {path: path.read_bytes() for path in set(Path().rglob("*")) - inputs if is_stored(path)}
    shutil.rmtree(HERE / release, ignore_errors=True)
    for path, content in samples.items():
        if path.suffix == ".json":
            content = content.replace(os.fsencode(folder), PLACEHOLDER)
        for private in (tempfile.gettempdir(), sys.prefix, HERE.parents[1], Path.home()):
            assert os.fsencode(f"{private}/") not in content, f"{path} names {private}"
        (HERE / release / path).parent.mkdir(parents=True, exist_ok=True)
        (HERE / release / path).write_bytes(content)


def main(first_python):
    # Resolving the link would leave the environment that it belongs to.
    first_python = Path(first_python).absolute()
    check_is_release(sys.executable, RELEASE)
    check_is_release(first_python, FIRST_RELEASE)
    os.environ["HF_HUB_OFFLINE"] = "1"
    store(RELEASE, write_samples)
    store(FIRST_RELEASE, lambda: write_recut_sample(first_python))


if __name__ == "__main__":
    main(*sys.argv[1:])

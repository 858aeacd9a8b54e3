"""Writes one commit's samples anew, as README.md shows.

This script and its server run on this tree. Every command runs on the commit, so the modules and files of
the package that it names are that commit's.

A failing test is never a reason to run it. Adding a sample is.
"""

import contextlib
import io
import lzma
import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

from tests import scripted
from tests.stored import chat
from tests.stored.support import HERE, PLACEHOLDER, command_of, lay_out_inputs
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
_JOURNALS = {"38ae881": "grepseek.evaluation.run_folder", "baac04b": "grepseek.runs.folder"}
_CITED = 'It was "designed by Ilse Marrow" [1]. It was opened by a queen [7].'


class Installed:
    """A commit, in the environment that `python` belongs to. Any other code is refused."""

    def __init__(self, commit, python):
        # Resolving the link would leave that environment.
        self.commit, self.python = commit, Path(python).absolute()
        where = subprocess.check_output([self.python, "-c", "import grepseek; print(grepseek.__file__)"])
        self.package = Path(os.fsdecode(where.strip())).parent
        archive = subprocess.check_output(["git", "archive", f"{commit}:src/grepseek"], cwd=HERE.parents[1])
        with tarfile.open(fileobj=io.BytesIO(archive)) as files:
            for member in filter(tarfile.TarInfo.isfile, files):
                path = self.package / member.name
                if not path.is_file() or path.read_bytes() != files.extractfile(member).read():
                    sys.exit(f"{path} is not as in {commit}")

    def run(self, *arguments):
        return subprocess.check_output([self.python, "-m", "grepseek", *arguments])

    def kill(self, name, file, rows, url=None):
        arguments = [_JOURNALS[self.commit], file, str(rows), *command_of(name, url)]
        assert subprocess.run([self.python, "-c", _KILLED, *arguments]).returncode == 137, name

    def finish(self, name, url=None, folder=None):
        folder = shutil.copytree(name, folder or f"{name}-finished")
        self.run(*command_of(name, url), "--out-dir", folder, "--resume")


def refusing_the_first(messages):
    refused = chat.subject_of(messages) == "Vantor Bridge"
    return scripted.failure(403, "not now") if refused else chat.agent(messages)


def write_38ae881(old):
    with scripted.ScriptedServer(chat.agent) as server:
        for name in ("eval-exact", "eval-assisted", "eval-chosen"):
            server.script = refusing_the_first
            old.kill(name, "predictions.jsonl", 2, server.url)
            server.script = chat.agent
            old.finish(name, server.url)
        asked = ["ask", chat.QUESTION, "--corpus", "corpus.jsonl", "--base-url", server.url, "--json"]
        Path("trajectory.json").write_bytes(old.run(*asked))

        old.run("corpus", "build", "notes", "--out", "documents/corpus.jsonl")
        # Before `eval-recut` puts a second manifest in the cache.
        [manifest] = Path(os.environ["GREPSEEK_CACHE"]).glob("documents/*/manifest.json")
        shutil.copy(manifest, "documents")
        old.kill("eval-recut", "predictions.jsonl", 2, server.url)

    with scripted.ScriptedServer(chat.teacher) as server:
        for name in ("coldstart-labels", "coldstart-brief", "coldstart-llm"):
            url = server.url if name == "coldstart-llm" else None
            old.kill(name, "traces.jsonl", 2, url)
            old.finish(name, url)
    for name in ("sft", "grpo"):
        old.kill(name, "metrics.jsonl", 2)
        old.finish(name)

    old.run("index", "corpus.jsonl")
    # Nearly all of a small corpus's sketch is zeros.
    Path("corpus.jsonl.sketch.xz").write_bytes(lzma.compress(Path("corpus.jsonl.sketch").read_bytes()))
    Path("corpus.jsonl.sketch").unlink()


def write_baac04b(old):
    scripts = {"eval-documents": chat.agent, "eval-raw": chat.raw_agent, "eval-lines": chat.agent}
    for name, script in scripts.items():
        with scripted.ScriptedServer(script) as server:
            old.kill(name, "predictions.jsonl", 2, server.url)
    old.kill("coldstart", "traces.jsonl", 2)
    with scripted.ScriptedServer(honest) as server:
        old.kill("questions", "attempts.jsonl", 5, server.url)
        old.finish("questions", server.url)
        old.kill("adapt-in-coldstart", "traces.jsonl", 2, server.url)
        old.kill("adapt-in-sft", "metrics.jsonl", 2, server.url)
    old.finish("adapt-in-sft", folder="adapt-finished")

    write_checked_model(old)
    searches = scripted.native(chat.search_for("Vantor Bridge"), chat.search_for("Drover"))
    write_trajectory(old, "cited.json", [searches, _CITED], chat.QUESTION, "--cite")
    guess = [scripted.call(chat.search_for("Vantor Bridge")), scripted.answer("Ilse Marrow")]
    question = "Who painted the ceiling of Zorn Chapel?"
    write_trajectory(old, "withheld.json", guess, question, model=str(Path("checked").resolve()))
    old.run("corpus", "build", "archive", "--out", "archive.jsonl")


def write_checked_model(old):
    """Only a model that is trained from one with the default model's record gets every field of a record."""
    with tempfile.TemporaryDirectory() as temporary:
        start, trained = shutil.copytree("base", f"{temporary}/start"), f"{temporary}/sft"
        shutil.copy(old.package / "agent/tiny/grepseek.json", start)
        data = ["--input", "adapt-finished/coldstart", "--recipe", "adapt.toml"]
        old.run("train", "sft", *data, "--model", start, "--out-dir", trained)
        shutil.copytree(f"{trained}/model", "checked")


def write_trajectory(old, file, script, *arguments, model="scripted"):
    with scripted.ScriptedServer(script, models=[model]) as server:
        options = ["--corpus", "archive", "--base-url", server.url, "--no-rerank", "--json"]
        Path(file).write_bytes(old.run("ask", *arguments, *options))


def is_stored(path):
    """Leaves out what no version reads, and the checkpoints and weights that no test does."""
    unread = path.suffix in (".png", ".html") or path.name in ("README.md", "training_args.bin", ".lock")
    done = path.parts[0].endswith("-finished") and "checkpoints" in path.parts
    return path.is_file() and not (unread or done or path.match("grpo-finished/model/*"))


def main(commit, python):
    write = {"38ae881": write_38ae881, "baac04b": write_baac04b}[commit]
    os.environ.pop("PYTHONPATH", None)  # It could put this tree in the commit's place.
    os.environ["HF_HUB_OFFLINE"] = "1"
    old = Installed(commit, python)
    with tempfile.TemporaryDirectory() as temporary:
        folder = lay_out_inputs(Path(temporary).resolve() / "samples")
        config = Path(temporary, "config.toml")
        config.touch()
        os.environ.update(GREPSEEK_CACHE=f"{temporary}/cache", GREPSEEK_CONFIG=str(config))
        with contextlib.chdir(folder):
            inputs = set(Path().rglob("*"))
            write(old)
            samples = {path: path.read_bytes() for path in set(Path().rglob("*")) - inputs if is_stored(path)}
    shutil.rmtree(HERE / commit, ignore_errors=True)
    for path, content in samples.items():
        if path.suffix == ".json":
            content = content.replace(os.fsencode(folder), PLACEHOLDER)
        for private in (tempfile.gettempdir(), old.python.parents[1], HERE.parents[1], Path.home()):
            assert os.fsencode(f"{private}/") not in content, f"{path} names {private}"
        (HERE / commit / path).parent.mkdir(parents=True, exist_ok=True)
        (HERE / commit / path).write_bytes(content)


if __name__ == "__main__":
    main(*sys.argv[1:])

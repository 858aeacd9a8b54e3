"""The oracle, and every way that the engine has of running a command."""

import os
import shutil
import subprocess
from pathlib import Path

from grepseek import Corpus
from grepseek.base.deadline import Deadline
from grepseek.search.command.sequence import read_steps, run_in_turn
from grepseek.search.engine.execute import Execution
from grepseek.search.engine.plan import Plan


def oracle(command, folder):
    """The real programs under bash, in a folder that holds only corpus.jsonl."""
    environment = {"LC_ALL": "C", "PATH": os.environ["PATH"]}
    done = subprocess.run(
        ["bash", "-c", command], cwd=folder, env=environment, stdin=subprocess.DEVNULL, capture_output=True
    )
    return done.stdout, done.stderr, done.returncode


def outcome(result):
    assert not result.timed_out and not result.truncated
    return result.stdout, result.stderr, result.exit_code


def read_commands(path):
    return [line for line in path.read_text().splitlines() if line and not line.startswith("#")]


class Engines:
    """One corpus, under another name than commands use, behind each strategy."""

    def __init__(self, folder: Path, content: bytes | Path):
        self.oracle_folder = folder / "oracle"
        self.oracle_folder.mkdir()
        self.path = folder / "passages.txt"
        self.path.write_bytes(content if isinstance(content, bytes) else content.read_bytes())
        shutil.copy2(self.path, self.oracle_folder / "corpus.jsonl")
        self.scanning, self.sketched = Corpus(self.path, sketch=False), Corpus(self.path)
        self.sketched.build_sketch()

    def through_programs(self, command):
        execution = Execution(self.path, self.scanning._file.current(), Deadline(120), 1 << 30)
        return run_in_turn(read_steps(command), lambda step, _: execution.run(Plan(step.calls)), 1 << 30)

    def check(self, command):
        """Assert that every strategy equals the oracle. Returns the sketched corpus's result."""
        expected = oracle(command, self.oracle_folder)
        result = self.sketched.run(command)
        assert outcome(result) == expected, f"with the sketch: {command} ({result.explanation})"
        if result.route != "programs":
            assert outcome(self.scanning.run(command)) == expected, f"scanning: {command}"
            assert outcome(self.through_programs(command)) == expected, f"through the programs: {command}"
        return result


def has_one_outcome(command, corpus):
    """Whether the oracle gives the same on every run. It races if several stages of a pipeline have
    something to say on stderr, or if one has and a later one stops reading, or if a NUL goes down a pipe."""
    for step in read_steps(command):
        if len(step.calls) == 1 or corpus.run(step.text).route == "kernel":
            continue
        shown = step.text.replace(" 2>&1", "").replace(" 2>/dev/null", "")
        if b"\0" in corpus.path.read_bytes() or corpus.run(shown).stderr.count(b": ") > (
            "2>" not in step.text
        ):
            return False
    return True

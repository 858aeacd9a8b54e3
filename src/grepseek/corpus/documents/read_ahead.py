"""Reads files on every core, and hands their lines over in order.

Threads would only contend, and `multiprocessing` would run the caller's script again, so batches of small
files go to programs of their own. A PDF has one already.
"""

import json
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import astuple
from functools import partial
from itertools import islice
from pathlib import Path
from threading import Event, Semaphore
from typing import BinaryIO, NamedTuple

from grepseek.base import copy_bytes, in_background, janitor
from grepseek.corpus.documents.document import ReadOptions
from grepseek.corpus.documents.passages import ReadOutcome, read_file
from grepseek.corpus.documents.readers.file_types import ZIPPED_DOCUMENTS
from grepseek.corpus.documents.readers.workers import workers

# About a second of work, against the tenth of a second that a program takes to start.
_BATCH_BYTES = 4_000_000
_COST_OF_A_FILE = 1000
_COST_OF_A_ZIPPED_BYTE = 10
_ZIPPED = (*ZIPPED_DOCUMENTS, ".zip")
# Larger files are read one at a time, which bounds the memory.
_SMALL_BYTES = 1_000_000


class FileToRead(NamedTuple):
    path: str
    size: int
    draft: str
    """Where its text is to be written."""


_Job = dict[str, FileToRead]
_Done = tuple[dict[str, ReadOutcome], BinaryIO]


@contextmanager
def reading_ahead(
    files: Mapping[str, FileToRead], options: ReadOptions
) -> Iterator[Callable[[str, BinaryIO], ReadOutcome]]:
    """Gives a function that writes each file's lines, which must be asked for in order."""

    def run(job: _Job) -> _Done | None:
        with turns:
            return None if is_over.is_set() else _run(job, options)

    def start(more: int) -> None:
        started.update((next(iter(job)), in_background(partial(run, job))) for job in islice(jobs, more))

    def read(name: str, out: BinaryIO) -> ReadOutcome:
        if name in started:
            if done := started.pop(name).result():
                ready.update(dict.fromkeys(done[0], done))
            start(1)
        if name not in ready:
            return _read(name, files[name], options, out)
        outcomes, lines = ready.pop(name)
        outcome = outcomes.pop(name)
        copy_bytes(lines, out, outcome.size)
        if not outcomes:
            lines.close()
        return outcome

    turns, is_over = Semaphore(workers()), Event()
    jobs = iter(_jobs(files, with_batches=workers() > 1))
    started: dict[str, Future[_Done | None]] = {}
    ready: dict[str, _Done] = {}
    try:
        start(4 * workers())
        yield read
    finally:
        is_over.set()


def _jobs(files: Mapping[str, FileToRead], *, with_batches: bool) -> list[_Job]:
    """In the order of their first files."""
    jobs: list[_Job] = []
    batches: list[_Job] = []
    room = 0
    for name, file in files.items():
        if _is_pdf(name):
            jobs.append({name: file})
        elif with_batches and file.size <= _SMALL_BYTES:
            if room <= 0:
                batches.append({})
                jobs.append(batches[-1])
                room = _BATCH_BYTES
            batches[-1][name] = file
            weight = _COST_OF_A_ZIPPED_BYTE if name.lower().endswith(_ZIPPED) else 1
            room -= weight * file.size + _COST_OF_A_FILE
    if len(batches) == 1:
        jobs.remove(batches[0])  # it would not repay the start of a program
    return jobs


def _read(name: str, file: FileToRead, options: ReadOptions, out: BinaryIO) -> ReadOutcome:
    return read_file(Path(file.path), name, options, out, file.draft)


def _is_pdf(name: str) -> bool:
    return name.lower().endswith(".pdf")


def _run(job: _Job, options: ReadOptions) -> _Done | None:
    """None if the program failed. The files are then read in turn, where the cause shows."""
    lines = tempfile.TemporaryFile()  # noqa: SIM115 (closed by whoever takes the last file)
    if _is_pdf(first := next(iter(job))):
        outcomes = [_read(first, job[first], options, lines)]
    else:
        child = subprocess.run(
            # -P: a module in the current folder, which may be the user's documents, must not be imported.
            [sys.executable, "-P", "-m", __name__, str(lines.fileno())],
            input=json.dumps([job, astuple(options)]).encode(),
            capture_output=True,
            pass_fds=[lines.fileno()],
            process_group=janitor().group,
        )
        if child.returncode:
            lines.close()
            return None
        outcomes = [ReadOutcome(*each) for each in json.loads(child.stdout.splitlines()[-1])]
    lines.seek(0)
    return dict(zip(job, outcomes, strict=True)), lines


def _read_batch(descriptor: int) -> None:
    job, settings = json.load(sys.stdin)
    with open(descriptor, "wb") as lines:
        outcomes = [
            _read(name, FileToRead(*file), ReadOptions(*settings), lines) for name, file in job.items()
        ]
    print(json.dumps([astuple(outcome) for outcome in outcomes]))


if __name__ == "__main__":
    _read_batch(int(sys.argv[1]))

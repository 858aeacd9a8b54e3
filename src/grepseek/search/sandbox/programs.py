"""Runs stages as the real programs: piped together, confined, and bounded in time and output."""

import io
import os
import re
import selectors
import signal
import threading
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Protocol

from grepseek import _native
from grepseek.base import Deadline, holding_off_forks, not_inherited
from grepseek.search.command.options import Invocation
from grepseek.search.command.parsing import Refusal
from grepseek.search.engine.cut_files import cut_error
from grepseek.search.result import Result
from grepseek.search.sandbox.workspace import MEMORY_LIMIT_MB, MissingProgram, Workspace, prepare

_MOST_STDERR = 64 << 10
_SED_REFUSED = re.compile(rb"sed: .*disabled in sandbox mode")
_OUT_OF_MEMORY = re.compile(
    rb"memory exhausted|out of memory|memory allocation of|allocate memory|sort: cannot create temporary file"
)
_MEMORY_ADVICE = (
    f"grepseek: a stage ran out of its {MEMORY_LIMIT_MB} MB of memory, and cannot use the disk. "
    "Give it less: filter with rg, or cut with head, before it.\n"
).encode()


class Stream(Protocol):
    """Output as it comes, such as a search of the kernel's."""

    def read(self, seconds: float) -> tuple[bytes, int | None]: ...

    def cancel(self) -> None: ...


def run_programs(
    calls: list[Invocation],
    workspace: Workspace,
    deadline: Deadline,
    max_bytes: int,
    source: Stream | None = None,
    deciding: int = -1,
) -> Result:
    """Run a pipeline that has passed the rules. Its input is what `source` prints, or nothing.

    The exit code is that of the stage at index `deciding`.
    """
    try:
        launches = prepare(calls, workspace, deadline.timeout)
    except MissingProgram as program:
        advice = "Install ripgrep, or use grep." if str(program) == "rg" else "Use another program."
        return Result(stderr=f"{program}: command not found. {advice}\n".encode(), exit_code=127)
    with ExitStack() as cleanup:
        errors, error_end = _pipe(cleanup)
        # Errors that are dropped are still read, since a few of them are ours to report.
        dropped, dropped_end = _pipe(cleanup)
        feeder = None
        if source is None:
            upstream = cleanup.enter_context(Path(os.devnull).open("rb", buffering=0))
        else:
            upstream, feed_end = _pipe(cleanup)
            feeder = _Feeder(source, feed_end)
            cleanup.callback(feeder.stop)
        children: list[int] = []
        cleanup.callback(_kill, children)
        # If a spawn fails, the feeder's write must fail too, or it could never be stopped.
        cleanup.callback(upstream.close)
        for call, launch in zip(calls, launches, strict=True):
            if call.stdin is not None:
                upstream.close()
                upstream = cleanup.enter_context(_open_input(workspace, call.stdin))
            output, output_end = _pipe(cleanup)
            errors_to = {"shown": error_end, "dropped": dropped_end, "merged": output_end}[call.errors]
            with holding_off_forks():
                child, landlocked = _native.spawn(
                    launch, upstream.fileno(), output_end.fileno(), errors_to.fileno()
                )
            children.append(child)
            upstream.close()
            output_end.close()
            upstream = output
        error_end.close()
        dropped_end.close()
        stdout, (stderr, unshown), truncated = _collect(
            upstream, [errors, dropped], deadline, max_bytes, feeder
        )
        exit_code = 0 if truncated else _wait_for(children, deciding, deadline)
    # ripgrep maps a file that is named, and dies if it is cut, whatever is written there afterwards.
    if exit_code == 128 + signal.SIGBUS and calls[deciding].program == "rg":
        raise cut_error()
    if feeder is not None and feeder.hand_over is not None:
        raise feeder.hand_over
    said = {"shown": stderr, "dropped": unshown, "merged": stdout}
    if any(call.program == "sed" and _SED_REFUSED.search(said[call.errors]) for call in calls):
        raise Refusal("sed's e, r and w commands are not available. Use p, d and s, and the output is shown.")
    if _OUT_OF_MEMORY.search(stderr + unshown):
        stderr += _MEMORY_ADVICE
    confinement = "confined by Landlock" if landlocked else "under option rules alone (no Landlock here)"
    return Result(stdout, stderr, exit_code, truncated=truncated, explanation=confinement)


class _Feeder:
    """Writes the kernel's output to the first program, from a thread of its own."""

    def __init__(self, source: Stream, pipe: io.FileIO) -> None:
        self.hand_over: _native.HandOver | None = None
        self._source, self._pipe, self._wanted = source, pipe, True
        self._thread = threading.Thread(target=self._feed, name="grepseek-feed", daemon=True)
        self._thread.start()

    def _feed(self) -> None:
        exit_code = None
        # The pipe closes last: once the programs see its end, a hand-over must already be recorded.
        with self._pipe, suppress(BrokenPipeError):
            try:
                while exit_code is None:
                    output, exit_code = self._source.read(0.05)
                    unwritten = memoryview(output)
                    while unwritten:
                        unwritten = unwritten[self._pipe.write(unwritten) :]
            except _native.HandOver as reason:
                if self._wanted:
                    self.hand_over = reason

    def end_input(self) -> None:
        self._wanted = False
        self._source.cancel()

    def stop(self) -> None:
        self.end_input()
        self._thread.join()


def _pipe(cleanup: ExitStack) -> tuple[io.FileIO, io.FileIO]:
    with holding_off_forks():
        ends = [not_inherited(io.FileIO(end, mode)) for end, mode in zip(os.pipe(), "rw", strict=True)]
    return cleanup.enter_context(ends[0]), cleanup.enter_context(ends[1])


def _open_input(workspace: Workspace, name: str) -> io.FileIO:
    """The rules have checked that it is inside the workspace."""
    try:
        return io.FileIO(workspace.folder / name)
    except OSError as error:
        raise Refusal(f"cannot read {name} after <: {error.strerror}. Name a file that ls shows.") from None


def _collect(
    output: io.FileIO, errors: list[io.FileIO], deadline: Deadline, max_bytes: int, feeder: _Feeder | None
) -> tuple[bytes, list[bytes], bool]:
    stdout, complaints = io.BytesIO(), [b""] * len(errors)
    with selectors.PollSelector() as selector:
        selector.register(output, selectors.EVENT_READ)
        for index, pipe in enumerate(errors):
            selector.register(pipe, selectors.EVENT_READ, index)
        while selector.get_map() and stdout.tell() <= max_bytes:
            for key, _ in selector.select(deadline.next_wait()):
                data = os.read(key.fd, 1 << 16)
                if not data:
                    selector.unregister(key.fileobj)
                if key.fileobj is not output:
                    complaints[key.data] += data[: _MOST_STDERR - len(complaints[key.data])]
                elif data:
                    stdout.write(data)
                elif feeder is not None:
                    feeder.end_input()
    truncated = stdout.tell() > max_bytes
    stdout.truncate(min(max_bytes, stdout.tell()))
    return stdout.getvalue(), complaints, truncated


def _wait_for(children: list[int], index: int, deadline: Deadline) -> int:
    """It has closed its output, so it is almost certainly ending."""
    while (ended := os.waitpid(children[index], os.WNOHANG))[0] == 0:
        time.sleep(min(deadline.next_wait(), 0.0001))
    children.pop(index)
    code = os.waitstatus_to_exitcode(ended[1])
    return code if code >= 0 else 128 - code


def _kill(children: list[int]) -> None:
    for child in children:
        with suppress(ProcessLookupError):
            os.kill(child, signal.SIGKILL)
    for child in children:
        os.waitpid(child, 0)

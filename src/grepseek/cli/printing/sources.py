"""Printing how a question came out: the answer, its sources and whatever failed their check."""

import sys

from grepseek.agent import CLOSEST, NO_SOURCE, Source, StopReason, Trajectory, doubts, why_no_answer
from grepseek.cli.printing import write
from grepseek.cli.printing.transcript import Transcript
from grepseek.search import HEADING
from grepseek.text import citation

_SOURCES_SHOWN = 5


def show_sources(trajectory: Trajectory, transcript: Transcript, *, cited: bool) -> None:
    """A cited answer's sources are part of it, and go to stdout. A short answer stands there alone."""
    sys.stdout.flush()
    if not cited:
        if trajectory.stop_reason is StopReason.NOT_FOUND:
            _list(CLOSEST, trajectory.closest, transcript)
        elif trajectory.sources:
            _list("Sources", trajectory.sources, transcript)
        else:
            transcript.line(NO_SOURCE, "yellow")
        _show_unread(trajectory, transcript)
        return
    if trajectory.stop_reason is StopReason.NOT_FOUND:
        _section("Searched for:", trajectory.searches)
        _list(CLOSEST, trajectory.closest, transcript)
    _section("Sources:", [citation(source) for source in trajectory.sources or []])
    _section("Not verified:", doubts(trajectory, cited=True))
    _section(f"{HEADING}:", trajectory.unread.lines())


def show_no_answer(trajectory: Trajectory, transcript: Transcript) -> None:
    """All on stderr, where no script can take it for an answer."""
    transcript.line(trajectory.doubt or f"grepseek: {why_no_answer(trajectory)}", "yellow")
    _list(CLOSEST, trajectory.closest, transcript)
    _show_unread(trajectory, transcript)


def _show_unread(trajectory: Trajectory, transcript: Transcript) -> None:
    if trajectory.unread:
        transcript.line(f"{HEADING}:", "yellow")
    for line in trajectory.unread.lines():
        transcript.line(f"  {line}")


def _section(heading: str, lines: list[str]) -> None:
    if lines:
        write(f"\n{heading}\n" + "".join(f"  {' '.join(line.splitlines())}\n" for line in lines))


def _list(heading: str, sources: list[Source], transcript: Transcript) -> None:
    sys.stdout.flush()
    if sources:
        transcript.line(f"{heading}:", "bold")
    for source in sources[:_SOURCES_SHOWN]:
        transcript.line(f"  {citation(source)}")
    if len(sources) > _SOURCES_SHOWN:
        transcript.line(f"  and {len(sources) - _SOURCES_SHOWN} more, which --json lists", "dim")

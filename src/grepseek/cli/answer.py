"""Printing how a question came out: the answer, its sources and whatever failed their check."""

import sys

from grepseek.agent.sources import NO_SOURCE, citation
from grepseek.agent.trajectory import Source, StopReason, Trajectory
from grepseek.cli.printable import write
from grepseek.cli.transcript import Transcript

_SOURCES_SHOWN = 5
_REMEDIES = {
    StopReason.MAX_TURNS: "--max-assistant-turns allows more",
    StopReason.MALFORMED_TURN: "a stronger model, or another --tool-format, may keep to the format",
}


def show_sources(trajectory: Trajectory, transcript: Transcript, *, cited: bool) -> None:
    """A cited answer's sources are part of it, and go to stdout. A short answer stands there alone."""
    sys.stdout.flush()
    if not cited:
        _show_passages_that_hold_it(trajectory.sources or [], transcript)
        return
    faults = [fault["problem"] for fault in trajectory.citation_faults]
    if trajectory.stop_reason is StopReason.NOT_FOUND:
        _section(
            "Searched for:", trajectory.searches or ["nothing: the model ran no search for this question"]
        )
    elif not trajectory.sources and not faults:
        faults = ["The answer cites no passage, so nothing in it was checked."]
    _section("Sources:", [citation(source) for source in trajectory.sources or []])
    _section("Not verified:", faults)


def why_no_answer(trajectory: Trajectory) -> str:
    if trajectory.stop_reason is StopReason.ANSWER:
        return "no answer (answer): the model left its answer empty"
    cause = trajectory.error or f"the model used all {len(trajectory.assistant_turns)} of its turns"
    remedy = _REMEDIES.get(trajectory.stop_reason)
    return f"no answer ({trajectory.stop_reason}): " + (f"{cause.rstrip('.')}; {remedy}" if remedy else cause)


def _section(heading: str, lines: list[str]) -> None:
    if lines:
        write(f"\n{heading}\n" + "".join(f"  {' '.join(line.splitlines())}\n" for line in lines))


def _show_passages_that_hold_it(sources: list[Source], transcript: Transcript) -> None:
    if not sources:
        transcript.line(NO_SOURCE, "yellow")
        return
    transcript.line("Sources:", "bold")
    for source in sources[:_SOURCES_SHOWN]:
        transcript.line(f"  {citation(source)}")
    if len(sources) > _SOURCES_SHOWN:
        transcript.line(f"  and {len(sources) - _SOURCES_SHOWN} more, which --json lists", "dim")

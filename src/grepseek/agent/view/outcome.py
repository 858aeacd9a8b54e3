"""How a question came out, in words for a person."""

from grepseek.agent.evidence.sources import NO_SOURCE
from grepseek.agent.trajectory import StopReason, Trajectory
from grepseek.base import setting


def why_no_answer(trajectory: Trajectory) -> str:
    if trajectory.stop_reason is StopReason.ANSWER:
        return "no answer (answer): the model left its answer empty"
    cause = trajectory.error or f"the model used all {len(trajectory.assistant_turns)} of its turns"
    remedy = {
        StopReason.MAX_TURNS: f"{setting('max_turns')} allows more",
        StopReason.MALFORMED_TURN: "a stronger model, or another "
        f"{setting('tool_format')}, may keep to the format",
    }.get(trajectory.stop_reason)
    return f"no answer ({trajectory.stop_reason}): " + (f"{cause.rstrip('.')}; {remedy}" if remedy else cause)


def doubts(trajectory: Trajectory, *, cited: bool) -> list[str]:
    """What could not be verified of an answer. `cited` says whether the model was asked to cite."""
    if faults := [fault["problem"] for fault in trajectory.citation_faults]:
        return faults
    if trajectory.sources or trajectory.stop_reason is StopReason.NOT_FOUND:
        return []
    return ["The answer cites no passage, so nothing in it was checked." if cited else NO_SOURCE]

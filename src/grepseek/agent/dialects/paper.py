"""The dialect of the paper's models, and of any other that was trained in their format."""

from collections.abc import Sequence
from dataclasses import replace

from grepseek.agent.evidence.sources import find_sources, passages_read
from grepseek.agent.tool_message import ToolMessage
from grepseek.agent.trajectory import StopReason, Trajectory
from grepseek.models import Message, Ruler, Settings
from grepseek.search import Result

BUDGET_NOTICE = "No more searches can be run. Give your best answer now, in <answer> tags."


class PaperDialect:
    """The model gets just what it was trained with. The other dialects say how they differ from this.

    There is one of these for each episode. `history` holds the earlier questions that were answered.
    """

    browses = False
    """The model can list, outline and read the files of a corpus of documents."""
    follows_up = False
    """A chat gives it the earlier questions."""
    drops_old_results = False
    """A long conversation is cut down to fit the context. Otherwise the model is told to answer in time."""
    holds_to_the_format = False
    """A server that can is made to hold each turn to a call or an answer."""

    def __init__(
        self, question: str, settings: Settings, ruler: Ruler, history: Sequence[Trajectory]
    ) -> None:
        self.question, self.settings, self.ruler = question, settings, ruler
        self.budget_notice = BUDGET_NOTICE
        self.answer_form = "<answer>...</answer>"
        """How a model that has slipped is told to write its answer."""

    @staticmethod
    def streams_answer(settings: Settings) -> bool:
        """Whether an answer may be shown while it is being written."""
        return True

    def tool_message(self, command: str, result: Result) -> ToolMessage:
        return ToolMessage.of(command, result, self.settings, self.ruler)

    def was_sent(self, results: Sequence[Message]) -> None:
        """Is given the newest tool messages as the model got them, which may be cut to fit its context."""

    def withholds(self, answer: str) -> bool:
        return False

    def finish(self, trajectory: Trajectory) -> Trajectory:
        """With the sources of its answer: the passages that the model saw and that hold it."""
        if not trajectory.answer:
            return trajectory
        if trajectory.stop_reason is StopReason.NOT_FOUND:
            return replace(trajectory, sources=[], closest=passages_read(trajectory.turns))
        return replace(trajectory, sources=find_sources(self.sought(trajectory.answer), trajectory.turns))

    def sought(self, answer: str) -> str:
        """The part of an answer that a source must hold."""
        return answer

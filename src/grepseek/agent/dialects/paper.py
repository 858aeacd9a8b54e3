"""The dialect of the paper's models, and of any other that was trained in their format."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from grepseek.agent import evidence
from grepseek.agent.evidence.numbering import PassageNumbering
from grepseek.agent.evidence.sources import find_sources, passages_read
from grepseek.agent.tool_message import ToolMessage
from grepseek.agent.trajectory import NOT_FOUND, Source, StopReason, ToolTurn, Trajectory
from grepseek.models import Message, Ruler, Settings
from grepseek.search import Result

_NO_MORE = "No more searches can be run."
BUDGET_NOTICE = f"{_NO_MORE} Give your best answer now, in <answer> tags."
_CITING_BUDGET_NOTICE = f'{_NO_MORE} Answer from the passages now, or begin "{NOT_FOUND}".'


class PaperDialect:
    """The model gets just what it was trained with. The other dialects say how they differ from this.

    There is one of these for each episode. `history` holds the earlier questions that were answered.
    In any dialect, the setting `cite` numbers the passages and has the answer's citations checked.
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
        self._numbering = PassageNumbering(earlier.passages for earlier in history)

    @property
    def budget_notice(self) -> str:
        if self.settings.tool_format == "json":
            return _NO_MORE
        return _CITING_BUDGET_NOTICE if self.settings.cite else BUDGET_NOTICE

    @property
    def answer_form(self) -> str:
        """How a model that has slipped is told to write its answer."""
        is_tagged = not self.settings.cite and self.settings.tool_format != "json"
        return "<answer>...</answer>" if is_tagged else "your answer"

    @staticmethod
    def streams_answer(settings: Settings) -> bool:
        """Whether an answer may be shown while it is being written."""
        return True

    @property
    def citable(self) -> Mapping[int, Source]:
        return self._numbering.citable

    def opening_commands(self) -> list[str]:
        """The searches that are run before the model's first turn."""
        return []

    def opening_turn(self) -> str | None:
        """The model's first turn, where it is known without asking."""
        return None

    def tool_message(self, command: str, result: Result) -> ToolMessage:
        if self.settings.cite:
            return self._numbering.tool_message(command, result, self.settings, self.ruler)
        return ToolMessage.of(command, result, self.settings, self.ruler)

    def was_sent(self, results: Sequence[Message]) -> None:
        """Is given the newest tool messages as the model got them, which may be cut to fit its context."""
        self._numbering.take_note_of(result["content"] for result in results)

    def with_citations(self, answer: str) -> str:
        """With those that the model left out, where they are clear."""
        return answer

    def refuses(self, answer: str, results: Sequence[ToolTurn]) -> str | None:
        """Why an answer cannot stand, in words for the model. `results` are those of this question."""
        return None

    def asks_to_search_on(self, answer: str) -> str | None:
        """Why the next turn is to be a search. It is asked only while there are turns to search and read."""
        return None

    def asks_to_mend(self, answer: str, results: Sequence[ToolTurn]) -> str | None:
        """What the model is asked to mend. If it gives no other answer, this one stands with its faults."""
        return None

    def finish(self, trajectory: Trajectory) -> Trajectory:
        """With the sources of its answer: the passages that it soundly cites, or else that hold it."""
        trajectory = replace(trajectory, passages=self._numbering.shown)
        if not (answer := trajectory.answer):
            return trajectory
        if trajectory.stop_reason is StopReason.NOT_FOUND:
            trajectory = replace(trajectory, sources=[], closest=passages_read(trajectory.turns))
        if self.settings.cite:
            asked = [self.question, *trajectory.searches]
            sources, faults = evidence.check_citations(answer, self.citable, asked)
            closest = [] if sources else trajectory.closest
            return replace(trajectory, sources=sources, citation_faults=faults, closest=closest)
        if trajectory.stop_reason is StopReason.NOT_FOUND:
            return trajectory
        return replace(trajectory, sources=find_sources(self.sought(answer), trajectory.turns))

    def sought(self, answer: str) -> str:
        """The part of an answer that a source must hold."""
        return answer

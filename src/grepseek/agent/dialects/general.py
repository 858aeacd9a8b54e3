"""The dialect of a general model, which has not been trained to search and is given every help."""

from collections.abc import Sequence
from dataclasses import replace

from grepseek.agent.dialects.paper import PaperDialect
from grepseek.agent.evidence.citations import check_citations
from grepseek.agent.evidence.numbering import PassageNumbering
from grepseek.agent.tool_message import ToolMessage
from grepseek.agent.trajectory import NOT_FOUND, Trajectory
from grepseek.models import Message, Ruler, Settings
from grepseek.search import Result


class GeneralDialect(PaperDialect):
    """With the setting `cite`, passages are numbered and the answer is prose that cites them."""

    browses = follows_up = drops_old_results = holds_to_the_format = True

    def __init__(
        self, question: str, settings: Settings, ruler: Ruler, history: Sequence[Trajectory]
    ) -> None:
        super().__init__(question, settings, ruler, history)
        self._numbering = PassageNumbering(earlier.passages for earlier in history)
        if settings.cite:
            self.budget_notice = (
                f'No more searches can be run. Answer from the passages now, or begin "{NOT_FOUND}".'
            )
            self.answer_form = "your answer"

    def tool_message(self, command: str, result: Result) -> ToolMessage:
        if self.settings.cite:
            return self._numbering.tool_message(command, result, self.settings, self.ruler)
        return super().tool_message(command, result)

    def was_sent(self, results: Sequence[Message]) -> None:
        self._numbering.take_note_of(result["content"] for result in results)

    def finish(self, trajectory: Trajectory) -> Trajectory:
        trajectory = replace(trajectory, passages=self._numbering.shown)
        if not (self.settings.cite and trajectory.answer):
            return super().finish(trajectory)
        asked = [self.question, *trajectory.searches]
        sources, faults = check_citations(trajectory.answer, self._numbering.citable, asked)
        return replace(trajectory, sources=sources, citation_faults=faults)

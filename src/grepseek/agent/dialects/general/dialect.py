"""What a general model is searched for before its first turn, and when its answer is sent back."""

from collections.abc import Sequence

from grepseek.agent import evidence
from grepseek.agent.dialects.general import json_turns
from grepseek.agent.dialects.paper import PaperDialect
from grepseek.agent.evidence.marks import citations_in
from grepseek.agent.trajectory import ToolTurn, Trajectory, declines
from grepseek.models import Ruler, Settings, find_command
from grepseek.search import DEFAULT_TOP

_LONGEST_SEARCH, _LONGEST_CONTEXT = 1000, 300
_MOST_FAULTS_TOLD = 5
_ANSWER_AGAIN = "Read the passages, and give the whole answer again, mended wherever it was wrong."
_SEARCH_ON = "The passages so far do not say, so search on."
_SEARCH_FIRST = "No search has been run for this question. Search before you say what the documents lack."


class GeneralDialect(PaperDialect):
    browses = follows_up = drops_old_results = holds_to_the_format = True

    def __init__(
        self, question: str, settings: Settings, ruler: Ruler, history: Sequence[Trajectory]
    ) -> None:
        super().__init__(question, settings, ruler, history)
        self._before = history[-1] if history else None
        self._may_mend = settings.cite

    @staticmethod
    def streams_answer(settings: Settings) -> bool:
        return settings.tool_format != "json"

    def opening_commands(self) -> list[str]:
        """A follow-up may lean on the question before it or change the subject, so it is sought both ways."""
        if not self.settings.opens_with_find or not any(map(str.isalnum, self.question)):
            return []
        top = json_turns.TOP if self.settings.tool_format == "json" else DEFAULT_TOP
        words = self.question[:_LONGEST_SEARCH]
        if self._before is None:
            return [find_command(words, top=top)]
        each = (top + 1) // 2
        return [find_command(words, top=each), find_command(f"{_subject_of(self._before)} {words}", top=each)]

    def with_citations(self, answer: str) -> str:
        return (
            evidence.attach_citations(answer, self.citable, self.question) if self.settings.cite else answer
        )

    def refuses(self, answer: str, results: Sequence[ToolTurn]) -> str | None:
        has_searched = any(each.exit_code in (0, 1) and not each.timed_out for each in results)
        gives_up = declines(answer) or (evidence.finds_nothing(answer) and not any(citations_in(answer)))
        return _SEARCH_FIRST if gives_up and not has_searched else None

    def asks_to_search_on(self, answer: str) -> str | None:
        """A turn in the json format can only read or only search, so this is how its model searches on."""
        return _SEARCH_ON if self.settings.tool_format == "json" and declines(answer) else None

    def asks_to_mend(self, answer: str, results: Sequence[ToolTurn]) -> str | None:
        if not self._may_mend:
            return None
        _, faults = evidence.check_citations(
            answer, self.citable, [self.question, *(one.command for one in results)]
        )
        if not faults:
            return None
        self._may_mend = False
        problems = " ".join(fault["problem"] for fault in faults[:_MOST_FAULTS_TOLD])
        return f"That answer failed a check. {problems} {_ANSWER_AGAIN}"


def _subject_of(earlier: Trajectory) -> str:
    """Its question and the start of its answer, since "her" in a follow-up may stand for either's words."""
    answer = "" if declines(earlier.answer or "") else earlier.answer or ""
    for start, end, _ in reversed(list(citations_in(answer))):
        answer = answer[:start] + answer[end:]
    return f"{earlier.question[:_LONGEST_CONTEXT]} {answer[:_LONGEST_CONTEXT]}"

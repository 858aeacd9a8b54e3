"""Giving each question a row on disk, and telling an outage from questions that fail."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Generic, Protocol, TypeVar

from grepseek.base import GrepSeekError, map_unordered, progress_bar, setting
from grepseek.runs.folder import Journal, JsonRow

MAX_FAILURES_IN_A_ROW = 20

_Outcome = tuple[Path, JsonRow]


class _HasId(Protocol):
    @property
    def id(self) -> str: ...


Q = TypeVar("Q", bound=_HasId)


class Attempts(Generic[Q]):
    """Works through a run's questions. It keeps ids, and never a finished row.

    `attempt` makes a question's row. `failure` gives the cause of a row that says nothing about its
    question, such as a server's error, and None for any other. A resumed run attempts those again.
    `tally` is shown every row that is kept, and says in a few words how the run is going.
    """

    def __init__(
        self,
        label: str,
        attempt: Callable[[Q], JsonRow],
        failure: Callable[[JsonRow], str | None],
        tally: Callable[[JsonRow], str],
    ) -> None:
        self._label = label
        self._attempt = attempt
        self._failure = failure
        self._tally = tally
        self._has_worked = False
        self._control: Q | None = None

    def finish(self, files: Mapping[Path, Sequence[Q]], parallel: int) -> None:
        """Attempt the questions that have no row yet in their file."""
        with ExitStack() as stack:
            journals = {path: stack.enter_context(Journal(path, keep=self._keep)) for path in files}
            asked = [(path, question) for path, questions in files.items() for question in questions]
            waiting = [(path, question) for path, question in asked if question.id not in journals[path].ids]
            self._control = next((each for path, each in asked if each.id in journals[path].ids), None)
            done = len(asked) - len(waiting)
            bar = stack.enter_context(progress_bar(self._label, len(asked), "question", initial=done))
            # All files share one stream, so the servers never run dry at the end of one.
            outcomes = map_unordered(lambda task: (task[0], self._attempt(task[1])), waiting, parallel)
            for path, row in self._until_outage(outcomes):
                journals[path].append(row)
                bar.set_postfix_str(self._tally(row), refresh=False)
                bar.update()

    def gather(
        self, path: Path, questions: Iterable[Q], parallel: int, wanted: int, found: Callable[[], int]
    ) -> None:
        """Attempt those that have no row yet, until `found` reaches `wanted` or there are no more."""
        with (
            Journal(path, keep=self._keep) as journal,
            progress_bar(self._label, wanted, "question", initial=min(found(), wanted)) as bar,
        ):

            def waiting() -> Iterator[Q]:
                for question in questions:
                    if found() >= wanted:
                        return
                    if question.id in journal.ids:
                        self._control = self._control or question
                    else:
                        yield question

            outcomes = map_unordered(lambda question: (path, self._attempt(question)), waiting(), parallel)
            for _, row in self._until_outage(outcomes):
                journal.append(row)
                bar.set_postfix_str(self._tally(row), refresh=False)
                bar.update(min(found(), wanted) - bar.n)

    def _keep(self, row: JsonRow) -> bool:
        if self._failure(row) is not None:
            return False
        self._has_worked = True
        self._tally(row)
        return True

    def _until_outage(self, outcomes: Iterable[_Outcome]) -> Iterator[_Outcome]:
        """Hold failures back until a success shows that they were no outage, so one leaves no zeros."""
        held: list[_Outcome] = []
        for outcome in outcomes:
            held.append(outcome)
            if self._failure(outcome[1]) is None:
                self._has_worked = True
            elif len(held) < MAX_FAILURES_IN_A_ROW:
                continue
            elif not self._questions_are_at_fault():
                raise self._outage(held)
            yield from held
            held = []
        if held and not self._has_worked:
            raise self._outage(held)
        yield from held

    def _questions_are_at_fault(self) -> bool:
        """Questions that always fail come together in a resumed run. One that worked is the control."""
        return self._control is not None and self._failure(self._attempt(self._control)) is None

    def _outage(self, failures: Sequence[_Outcome]) -> GrepSeekError:
        count = "the only question" if len(failures) == 1 else f"{len(failures)} questions in a row"
        cause = (self._failure(failures[-1][1]) or "").rstrip(".")
        remedy = (
            f"Finished rows are kept: add {setting('resume', True)} to carry on"
            if self._has_worked
            else "Nothing was written"
        )
        return GrepSeekError(f"stopped, since {count} failed: {cause}. {remedy}")

"""A searcher whose commands all stop at one signal."""

import threading
from dataclasses import dataclass
from typing import Any

from grepseek.base import check_cancelled
from grepseek.search.focus import taken_by
from grepseek.search.result import Description, Result, Searcher, describe


@dataclass(frozen=True, slots=True)
class Cancellable:
    """If the searcher's `run` takes no `cancel`, the command that is running is the last."""

    searcher: Searcher
    cancel: threading.Event

    def run(self, command: str, **options: Any) -> Result:
        check_cancelled(self.cancel)
        return self.searcher.run(command, **taken_by(self.searcher, options | {"cancel": self.cancel}))

    def describe(self) -> Description:
        return describe(self.searcher)

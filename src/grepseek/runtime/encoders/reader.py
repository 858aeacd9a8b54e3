"""Finds where in a passage the answer to a question starts and ends, with no PyTorch."""

from collections.abc import Sequence
from typing import NamedTuple

from grepseek.runtime.encoders.hosted import HostedEncoders
from grepseek.runtime.encoders.models import READER

_TOKENS = 384
"""The length of the pairs that its base was trained on."""


class Token(NamedTuple):
    start: int
    end: int
    opens: float
    """How much likelier it is that the answer starts here than that there is none, as a logit."""
    closes: float


class Reader(HostedEncoders):
    """Get it from `load_reader`. It reads only English."""

    role, models = "reader", (READER,)

    def read(self, question: str, passages: Sequence[str]) -> list[list[Token]]:
        """The tokens of each passage, as far as it was read."""
        replies = self._ask(READER, question, passages, _TOKENS, None)
        return [[Token(*token) for token in tokens] for tokens in replies]


_shared = Reader()


def load_reader() -> Reader:
    """This process's reader, started."""
    _shared.start()
    return _shared

"""Guessing a turn's next tokens, so that one pass can confirm several.

An agent mostly writes what it has read before: a name, the tags, the rest of a command.
"""

from collections.abc import Sequence

from grepseek.agent.wire import render_answer, render_call
from grepseek.search.result import CORPUS_NAME

USUAL_TURNS = (
    render_answer("x", "x"),
    render_call("x", f'rg -i -F "x" {CORPUS_NAME} | rg -i -F "x" | head -n 1'),
)
"""To guess from before a conversation has turns of its own."""
_LONGEST_MATCH = 5


def guess(ids: Sequence[int], *, bold: bool) -> list[int]:
    """What followed the latest, longest earlier occurrence of the end of `ids`.

    A longer match earns a longer guess. Only a `bold` one is made on the strength of a single token.
    """
    last = len(ids) - 1
    best = follows = 0
    for at in range(last - 1, -1, -1):
        length = 0
        while length < _LONGEST_MATCH and length <= at and ids[at - length] == ids[last - length]:
            length += 1
        if length > best:
            best, follows = length, at + 1
            if best == _LONGEST_MATCH:
                break
    return list(ids[follows : follows + 2 * max(0, best - 1 + bold)])

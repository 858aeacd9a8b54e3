"""What the reranker is given of a passage."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from itertools import pairwise

from grepseek.search.assist.candidate import Candidate
from grepseek.search.assist.source import Line
from grepseek.search.assist.wording import Wording
from grepseek.text import CHINESE_AND_JAPANESE, Passage, sentence_ends

_WINDOW = 430
"""Characters, with the labels: about as many as the cross-encoder reads."""
_IN_CHARACTERS, _LETTERS_FOR_A_CHARACTER = re.compile(f"[{CHINESE_AND_JAPANESE}]{{8}}"), 3
_LONGEST_PIECE = 240
_WORTH_IF_IN_LABELS, _WORTH_OF_EACH_USE = 0.5, 0.2
"""As shares of a word's rarity."""


class RerankerText:
    """A passage's text, after its labels: its folder, title, headings and table."""

    def __init__(self, line: Line, wording: Wording) -> None:
        candidate = Candidate(line, wording)
        passage = Passage(candidate.shown, candidate.passage.title, fields=candidate.passage.fields)
        headings, table, self._text = passage.parts()
        self._labels = _joined(passage.file.rpartition("/")[0], passage.title, headings, table)
        self._wording = wording.compiled

    def whole(self) -> str:
        return _joined(self._labels, self._text)

    def from_best_sentence(self) -> str:
        """For a model that reads little: the text starts where a window has most of the words."""
        window = _WINDOW // _LETTERS_FOR_A_CHARACTER if _IN_CHARACTERS.search(self._text) else _WINDOW
        room = max(window - len(self._labels), window // 2)
        if len(self._text) <= room:
            return self.whole()
        labelled = {word for _, _, word in self._wording.places_in(self._labels)}
        worth = [
            rarity * (_WORTH_IF_IN_LABELS if word in labelled else 1)
            for word, (_, rarity) in enumerate(self._wording.words())
        ]
        places, cuts = self._wording.places_in(self._text), [0, *_piece_ends(self._text)]

        def merit(start: int) -> float:
            end = max(cuts[bisect_right(cuts, start + room) - 1], cuts[bisect_right(cuts, start)])
            words = [
                word for _, _, word in places[bisect_left(places, (start,)) : bisect_left(places, (end,))]
            ]
            once = sum(worth[word] for word in sorted(set(words)))
            return once + _WORTH_OF_EACH_USE * sum(worth[word] for word in words)

        # Among equals a text's opening says most. Else the latest is best, since a window's end may be cut.
        start = max([0, *reversed(cuts[1:-1])], key=merit)
        return _joined(self._labels, self._text[start:])


def _piece_ends(text: str) -> Iterator[int]:
    """Of sentences. A long one, such as a list with no stops, is cut at spaces."""
    for start, end in pairwise([0, *sentence_ends(text)]):
        while end - start > _LONGEST_PIECE:
            limit = start + _LONGEST_PIECE
            start = text.rfind(" ", start + _LONGEST_PIECE // 2, limit) + 1 or limit
            yield start
        yield end


def _joined(*parts: str) -> str:
    return ". ".join(filter(None, parts))

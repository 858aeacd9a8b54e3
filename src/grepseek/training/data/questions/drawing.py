"""Evidence first: choosing what each question is to be about, before any model is asked."""

import logging
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum
from itertools import chain, count, islice
from random import Random

from grepseek.text import Passage
from grepseek.training.data.lookups import PassageLookup
from grepseek.training.data.questions.source_text import Excerpt, excerpts_of
from grepseek.training.data.worded_text import WordedText, overlap

TRAIN, TEST = "train", "test"
_SURVEYED = 100
_GOLDEN_RATIO = 0.6180339887498949
_MOST_BARREN_DRAWS = 300
_CHANCE_OF_OTHERS = 0.15
_MOST_NAMES = 4
_LONGEST_NAME = 8
_log = logging.getLogger(__name__)


class QuestionKind(StrEnum):
    SINGLE = "single"
    BRIDGE = "bridge"
    COMPARISON = "comparison"
    UNANSWERABLE = "unanswerable"


_SHARES = {QuestionKind.BRIDGE: 0.15, QuestionKind.COMPARISON: 0.05, QuestionKind.UNANSWERABLE: 0.05}


@dataclass(frozen=True, slots=True)
class Draw:
    """The evidence for one attempt at a question."""

    id: str
    kind: QuestionKind
    split: str
    excerpts: tuple[Excerpt, ...]
    bridge: str = ""
    """The name that leads from the first excerpt to the second."""


class Splits:
    """Gives each document to training or to testing, for good, so that the test has its share of draws."""

    def __init__(self, survey: list[Passage], test_share: float) -> None:
        self._by_file = len({passage.file or passage.title for passage in survey}) > 1
        if not self._by_file and test_share and len({passage.key for passage in survey}) > 1:
            _log.warning("warning: the corpus seems to be one document, so it is split by passage")
        self._share = test_share
        self._of: dict[str, str] = {}
        self._drawn: Counter[str] = Counter()
        # The largest go first, so that one of them is not held out in place of a few small ones.
        for document, draws in Counter(map(self.document, survey)).most_common():
            self._drawn[self._assign(document, draws)] += draws

    def document(self, passage: Passage) -> str:
        return (self._by_file and (passage.file or passage.title)) or passage.key

    def of(self, passage: Passage) -> str:
        document = self.document(passage)
        if document not in self._of:
            self._drawn[self._assign(document, 1)] += 1
        return self._of[document]

    def joins(self, passage: Passage, split: str) -> bool:
        """Whether its document is in `split`. One that is in neither is put there."""
        return self._of.setdefault(self.document(passage), split) == split

    def _assign(self, document: str, draws: int) -> str:
        is_short = self._drawn[TEST] < self._share * (self._drawn.total() + draws / 2)
        self._of[document] = TEST if is_short and self._drawn[TRAIN] else TRAIN
        return self._of[document]


class Drawing:
    """The draws depend on the corpus and the seed alone, so a resumed run meets the same ones."""

    def __init__(self, lookup: PassageLookup, seed: int, test_share: float) -> None:
        self._lookup = lookup
        self._seed = seed
        self._random = Random(f"questions {seed}")
        self._test_share = test_share
        self._used: set[str] = set()
        # Two files may have the same sentences, as two versions of a manual do.
        self._split_of_excerpt: dict[str, str] = {}

    def __iter__(self) -> Iterator[Draw]:
        passages = self._passages()
        survey = list(islice(passages, _SURVEYED))
        splits = Splits(survey, self._test_share)
        made: Counter[QuestionKind] = Counter()
        barren = 0
        for passage in chain(survey, passages):
            unused = self._unused(passage)
            barren = 0 if unused else barren + 1
            if barren > _MOST_BARREN_DRAWS:
                return
            if first := self._choose(unused):
                self._used.add(first.key)
                if not self._joins(first, splits.of(passage)):
                    continue
                owed = [kind for kind, share in _SHARES.items() if made[kind] + 1 <= share * made.total()]
                kind, others, bridge = self._widen(first, owed, splits)
                made[kind] += 1
                name = f"made_{self._seed}_{made.total()}"
                yield Draw(name, kind, splits.of(passage), (first, *others), bridge)

    def _passages(self) -> Iterator[Passage]:
        """Steps of the golden ratio spread over the corpus evenly, however soon they stop."""
        start = self._random.random()
        for step in count() if self._lookup.size else ():
            yield self._lookup.passage_after(int((start + step * _GOLDEN_RATIO) % 1 * self._lookup.size))

    def _unused(self, passage: Passage) -> list[Excerpt]:
        return [excerpt for excerpt in excerpts_of(passage) if excerpt.key not in self._used]

    def _joins(self, excerpt: Excerpt, split: str) -> bool:
        return self._split_of_excerpt.setdefault(excerpt.key, split) == split

    def _choose(self, unused: list[Excerpt]) -> Excerpt | None:
        """Mostly one that states a plain fact, since the teacher's time is wasted on many of the others."""
        promising = [excerpt for excerpt in unused if excerpt.openings()]
        choices = promising or (unused if self._random.random() < _CHANCE_OF_OTHERS else [])
        # A passage's start says what it is about, so it gives the most questions that stand alone.
        return self._random.choice([choices[0], self._random.choice(choices)]) if choices else None

    def _widen(
        self, first: Excerpt, owed: list[QuestionKind], splits: Splits
    ) -> tuple[QuestionKind, list[Excerpt], str]:
        """A kind of question that is short of its share, if this excerpt allows one."""
        split, document = splits.of(first.passage), splits.document(first.passage)

        def may_pair(other: Excerpt) -> bool:
            is_apart = (
                splits.document(other.passage) != document and overlap(other.subject, first.subject) < 1
            )
            return is_apart and splits.joins(other.passage, split) and self._joins(other, split)

        if first.subject.stems:
            if QuestionKind.UNANSWERABLE in owed:
                return QuestionKind.UNANSWERABLE, [], ""
            if QuestionKind.COMPARISON in owed and (peer := next(filter(may_pair, self._peers(first)), None)):
                return QuestionKind.COMPARISON, [peer], ""
            for name, second in self._leads(first) if QuestionKind.BRIDGE in owed else ():
                if may_pair(second):
                    return QuestionKind.BRIDGE, [second], name
        return QuestionKind.SINGLE, [], ""

    def _leads(self, first: Excerpt) -> Iterator[tuple[str, Excerpt]]:
        """The names in an excerpt that another passage is about, the longest first."""
        body = WordedText(first.text)
        spans = [span for span in body.names() if _could_lead(body, *span)]
        names = [
            WordedText(body.spelled(*span)) for span in sorted(spans, key=lambda span: span[0] - span[1])
        ]
        for name in [name for name in names if not overlap(name, first.subject)][:_MOST_NAMES]:
            for passage in self._lookup.about(name.text):
                for second in excerpts_of(passage)[:1]:
                    # An article's later passages seldom say enough about the name itself.
                    if not passage.file and not WordedText(second.text).stems & name.stems:
                        continue
                    # A manual calls its page "Getting started with X", where an encyclopedia says "X".
                    is_manual = passage.file and len(name) > 1 and second.subject.holds(name)
                    if is_manual or second.subject.letters == name.letters:
                        yield name.text, second

    def _peers(self, first: Excerpt) -> Iterator[Excerpt]:
        """Excerpts that say the same sort of thing about another subject."""
        body = WordedText(first.text)
        plain = [at for at in range(len(body)) if not body.is_name(at) and WordedText(body.words[at]).stems]
        common = WordedText(" ".join(body.words[at] for at in plain))
        pairs = [body.spelled(at, at + 2) for at in plain if at + 1 in plain]
        for phrase in pairs[:2]:
            for passage in self._lookup.about(phrase, common.text):
                for peer in excerpts_of(passage):
                    if peer.subject.stems and peer.whole.holds(WordedText(phrase)):
                        yield peer


def _could_lead(body: WordedText, start: int, end: int) -> bool:
    """A lone capitalised word is more often an adjective, a month or the start of a sentence."""
    if end - start > 1:
        return end - start <= _LONGEST_NAME
    return start > 0 and body.words[start - 1] in ("by", "in", "at") and body.gap(end).strip() != ""

"""Commands that could surface a passage, made only of words that the agent has already read."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import IntEnum
from itertools import combinations

from grepseek.text import ASKING_WORDS, is_function_word, stem
from grepseek.training.data.coldstart.labels.evidence import FoundHops
from grepseek.training.data.coldstart.searches import ShownLine
from grepseek.training.data.lookups import PhraseSearch, plain_parts
from grepseek.training.data.worded_text import Span, WordedText

_ANCHORS = 4
_FILTERS = 5
_PHRASE_WORDS = 6
_BREAK = re.compile(r'[,;:()\[\]"“”?]')
# They say what kind of answer is wanted, and a passage that gives one seldom uses them.
_ASKING_WORDS = ASKING_WORDS | {"located"}


class PhraseKind(IntEnum):
    """What a phrase is to the passage that it should find. The lower, the more natural a search."""

    SUBJECT = 0
    BRIDGE = 1
    NAME = 2
    WORDS = 3


@dataclass(frozen=True, slots=True)
class Anchor:
    """The phrase that a search starts from, and where the agent read it."""

    kind: PhraseKind
    source: WordedText
    span: Span

    @property
    def text(self) -> str:
        return self.source.spelled(*self.span)


def anchors(target: ShownLine, asked: WordedText, found: FoundHops) -> list[Anchor]:
    """Phrases of the question, or of the supporting passages read so far, that `target` has too."""
    read = [line.whole for line in found.values()]
    bridges = [hop.fact for hop in found if hop.bridge and hop.fact]
    sources = [asked, *reversed(read)]
    short = WordedText(target.subject.text.partition(", ")[0])
    named = [
        Anchor(kind, source, span)
        for kind, names in (
            (PhraseKind.SUBJECT, [target.subject]),
            (PhraseKind.BRIDGE, [bridge for bridge in bridges if target.whole.holds(bridge)]),
            (PhraseKind.SUBJECT, [short]),
        )
        for name in names
        for source in sources
        if name.stems and (span := _mention(source, name))
    ]
    shared = [Anchor(_kind(asked, span), asked, span) for span in _shared_phrases(asked, target.whole)]
    # Two passages share many words by chance. Only a name from the title is a lead.
    for source in read:
        spans = (
            span for span in _shared_phrases(source, target.subject) if _kind(source, span) is PhraseKind.NAME
        )
        shared += [Anchor(PhraseKind.NAME, source, span) for span in spans]
    shared.sort(key=lambda anchor: -_promise(anchor, target))
    distinct: dict[str, Anchor] = {}
    for anchor in named + shared:
        distinct.setdefault(anchor.text.lower(), anchor)
    return list(distinct.values())[:_ANCHORS]


def queries(
    anchor: Anchor, target: ShownLine, asked: WordedText, *, assisted: bool
) -> Iterator[PhraseSearch]:
    """Searches from `anchor` that match `target`, the plainest first."""
    base = PhraseSearch(anchor.text) if assisted else _as_stored(anchor.text, target)
    if base is None:
        return
    near = [] if anchor.source is asked else keywords(anchor.source, around=anchor.span)
    taken = WordedText(anchor.text).stems
    # What had to be cut from the phrase still narrows the search.
    cut = [word for word in keywords(WordedText(anchor.text)) if word.lower() not in base.phrase.lower()]
    rest = tuple(word for word in cut if _begins_a_word(word, target))[:1]
    usable = [word for word in dict.fromkeys(keywords(asked) + near) if stem(word.lower()) not in taken]
    present = [word for word in usable if _begins_a_word(word, target)]
    filters = sorted(present, key=lambda word: word.lower() not in WordedText(target.title).words)[:_FILTERS]
    # One everyday word is no search that anyone would expect to work.
    vague = anchor.kind is PhraseKind.WORDS and len(WordedText(anchor.text).stems) < 2
    counts = (1, 2, 3) if vague else (0, 1, 2)
    # Ranking does the work of a further filter, and ranking for common words is slow.
    for count in counts[:2] if assisted else counts:
        for chosen in list(combinations(filters, count))[:_FILTERS]:
            yield replace(base, filters=rest + chosen)


def false_starts(anchor: Anchor, query: PhraseSearch, asked: WordedText) -> Iterator[PhraseSearch]:
    """Searches that an agent might well try before `query`, and that ask for too much."""
    if query.phrase != anchor.text:
        yield PhraseSearch(anchor.text, ignore_case=query.ignore_case)
    if query.ignore_case and not query.phrase.islower():
        yield replace(query, ignore_case=False)
    taken = WordedText(" ".join([anchor.text, *query.filters])).stems
    # Another name in the question is seldom about this passage, so nobody would filter by it.
    extra = [word for word in keywords(asked) if word.islower() and stem(word) not in taken][:_FILTERS]
    for added in [*combinations(extra, 1), *list(combinations(extra, 2))[:2]]:
        yield replace(query, filters=query.filters + added)
    source, (start, end) = anchor.source, anchor.span
    for more in range(1, 5):
        for first, last, edge in ((start, end + more, end + more - 1), (start - more, end, start - more)):
            if first >= 0 and last <= len(source) and not is_function_word(source.words[edge]):
                phrase = source.spelled(first, last)
                if not _BREAK.search(phrase):
                    yield replace(query, phrase=phrase)


def _mention(source: WordedText, name: WordedText) -> Span | None:
    """Where `source` has the name, capitalised if it ever is."""
    spans = list(source.find(name))
    return min(spans, key=lambda span: not any(map(source.is_name, range(*span))), default=None)


def _shared_phrases(source: WordedText, target: WordedText) -> Iterator[Span]:
    """The longest runs of words that both have, less any function words at their ends."""
    spaced, covered = f" {' '.join(target.words)} ", 0
    for start, word in enumerate(source.words):
        if is_function_word(word) or word in _ASKING_WORDS:
            continue
        end = start
        while (
            end < min(len(source), start + _PHRASE_WORDS)
            and (end == start or not _BREAK.search(source.gap(end)))
            and f" {' '.join(source.words[start : end + 1])} " in spaced
        ):
            end += 1
        while end > start and is_function_word(source.words[end - 1]):
            end -= 1
        if end > max(start, covered) and len(source.spelled(start, end)) > 2:
            covered = end
            yield start, end


def _kind(source: WordedText, span: Span) -> PhraseKind:
    named = source.is_name(span[0]) and source.is_name(span[1] - 1)
    return PhraseKind.NAME if named and not source.spelled(*span).isdigit() else PhraseKind.WORDS


def _promise(anchor: Anchor, target: ShownLine) -> float:
    stems = WordedText(anchor.text).stems
    in_title = len(stems & WordedText(target.title).stems)
    return len(stems) + 1.5 * in_title + (anchor.kind is PhraseKind.NAME) + len(anchor.text) / 20


def keywords(source: WordedText, around: Span | None = None) -> list[str]:
    """Words to filter by, as they are spelled: names and numbers first, then the longest."""
    start, end = (0, len(source)) if around is None else (max(0, around[0] - 4), around[1] + 4)
    positions = [
        at
        for at, word in enumerate(source.words[start:end], start)
        if len(word) > 2 and not is_function_word(word) and word not in _ASKING_WORDS
    ]
    positions.sort(key=lambda at: (not source.is_name(at), -len(source.words[at])))
    return [word for at in positions if (word := source.spelled(at, at + 1)).isascii()]


def _begins_a_word(word: str, target: ShownLine) -> bool:
    word = word.lower()
    return word in target.raw.lower() and any(each.startswith(word) for each in target.whole.words)


def _as_stored(phrase: str, target: ShownLine) -> PhraseSearch | None:
    """The phrase, or else its longest part, in a form that exact search finds in the stored line."""
    words = WordedText(phrase)
    runs = [words.spelled(*span) for span in words.phrases()]
    parts = sorted((part for part in plain_parts(phrase) + runs if len(part) > 3), key=len, reverse=True)
    stored = target.raw.lower()
    form = next((form for form in (phrase, *parts) if form.lower() in stored), None)
    if form is None:
        return None
    # Text typed without capitals says nothing about how the corpus writes it.
    return PhraseSearch(form, ignore_case=form.islower() or form not in target.raw)

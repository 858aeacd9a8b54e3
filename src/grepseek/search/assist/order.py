"""The order that lines are shown in: ranked, then reranked, with what was already shown last."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import compress
from operator import not_

from grepseek.base import Deadline, OutOfTime
from grepseek.runtime import (
    CrossEncoder,
    EncoderUnavailable,
    MultilingualCrossEncoder,
    load_cross_encoder,
    load_multilingual_cross_encoder,
)
from grepseek.search.assist.candidate import Candidate
from grepseek.search.assist.defining import definitions_first
from grepseek.search.assist.per_file import by_file
from grepseek.search.assist.rank import Pool, Scored, spread_out
from grepseek.search.assist.reranker_text import RerankerText
from grepseek.search.assist.source import Line
from grepseek.search.assist.wording import is_english
from grepseek.search.query import Focus
from grepseek.text import is_english as passes_for_english

_MOST_READ = {"words": 30, "command and question": 12}
"""How many of the best candidates the first pass reads. A command has already narrowed them."""
_MOST_READ_OF_ALL_FILES, _FEWEST_READ_OF_A_FILE = 60, 3
_READ_AGAIN, _SHARE_READ_AGAIN = {"words": 12, "command and question": 6}, 0.4
"""How many the second pass reads, or that share of them if it is more, as with many files."""
_PASSAGE_TOKENS, _CHARACTERS_A_TOKEN = 100, 4
"""In the second pass. For the same time, short windows of many passages rank better than few whole ones."""
_QUICK_WEIGHT, _CAREFUL_WEIGHT = 0.6, 0.7
_READ_IN_ANY_LANGUAGE, _SHARE_READ_IN_ANY_LANGUAGE, _MORE_TOKENS_IN_ANY_LANGUAGE = 6, 0.2, 30
"""That model takes twice as long, and cuts a text into more tokens."""
_TELLING_THE_LANGUAGE = 3


def prepare(focus: Focus) -> None:
    """Call it before a command's time starts to count, since the first use downloads the reranker."""
    if focus.rerank and focus.question:
        with suppress(EncoderUnavailable):
            load_cross_encoder()


@dataclass(slots=True)
class Ordered:
    lines: list[Line] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    reranker: str = ""
    rerank_failure: str = ""


def best_first(pool: Pool, keep: int, focus: Focus, deadline: Deadline, *, per_file: bool = False) -> Ordered:
    """All of the pool, of which `keep` lines will be shown."""
    ranked, ordered = pool.scored(), Ordered([])
    shown = frozenset(focus.shown)
    is_seen = [bool(shown) and Candidate(one.line, None).passage.key in shown for one in ranked]
    seen, ranked = list(compress(ranked, is_seen)), list(compress(ranked, map(not_, is_seen)))
    if any(is_seen[:keep]) and len(ranked) > is_seen[:keep].count(False):
        ordered.notices.append("Passages that were already shown gave way to new ones.")
    to_read = _best_of_each_file if per_file else _best_of_all
    try:
        if focus.rerank and focus.question:
            ranked, ordered.reranker = _reranked(ranked, pool, to_read, deadline)
    except EncoderUnavailable as reason:
        ordered.rerank_failure = str(reason)
        ordered.notices.append(f"The lines were not reranked: {reason}.")
    new = definitions_first([one.line for one in spread_out(ranked, pool.sort)], pool.names)
    ordered.lines = [*new, *(one.line for one in seen)]
    return ordered


def _best_of_all(ranked: Sequence[Scored], pool: Pool) -> Sequence[Scored]:
    # For plain words, it is better to read a few passages of many files than many of a few.
    varied = spread_out(ranked, pool.sort) if pool.kind == "words" else ranked
    best = varied[: _MOST_READ[pool.kind]]
    # On a later hop it would favour the first hop's passages, which repeat more of the question.
    return [one for one in best if one.is_on_a_bridge] or best


def _best_of_each_file(ranked: Sequence[Scored], pool: Pool) -> Sequence[Scored]:
    """The files share what can be read. If there are too many, the last are not read at all."""
    scored = {one.line: one for one in spread_out(ranked, pool.sort)}
    files = by_file(scored)
    share = max(_MOST_READ_OF_ALL_FILES // max(len(files), 1), _FEWEST_READ_OF_A_FILE)
    best = [scored[line] for lines in files.values() for line in lines[: min(share, _MOST_READ["words"])]]
    return best[:_MOST_READ_OF_ALL_FILES]


def _reranked(
    ranked: list[Scored],
    pool: Pool,
    to_read: Callable[[Sequence[Scored], Pool], Sequence[Scored]],
    deadline: Deadline,
) -> tuple[list[Scored], str]:
    """With the name of the model that read them, if one did."""
    # It reads only the start of a question, and would bury the passages that fit the rest.
    if pool.wording.compiled.is_long():
        return ranked, ""
    read = to_read(ranked, pool)
    if len(read) < 2:
        return ranked, ""
    texts = {one.line: RerankerText(one.line, pool.wording) for one in read}
    first = [texts[one.line].whole() for one in read[:_TELLING_THE_LANGUAGE]]
    sample = " ".join([pool.wording.question, *first])
    try:
        if pool.wording.language not in ("en", "") or not passes_for_english(sample):
            gains, name = _gains_in_any_language(pool, texts, deadline), MultilingualCrossEncoder.name
        elif is_english(sample):
            gains, name = _gains_in_two_passes(ranked, pool, texts, deadline.half()), CrossEncoder.name
        else:
            # Figures, code or an unknown language, whose order a model of English prose would only upset.
            return ranked, ""
        return _with_gains(ranked, gains), name
    except OutOfTime:
        raise EncoderUnavailable("that would have taken too much of the search's time") from None


def _gains_in_two_passes(
    ranked: Sequence[Scored], pool: Pool, texts: dict[Line, RerankerText], deadline: Deadline
) -> dict[Line, float]:
    """A quick model reads all of `texts`, and a careful one then reads a little of the best."""
    encoder, question = load_cross_encoder(), pool.wording.question
    count = max(_READ_AGAIN[pool.kind], int(_SHARE_READ_AGAIN * len(texts)))
    gains = dict.fromkeys(texts, 0.0)
    if len(texts) > count:
        logits = encoder.score(
            question, [text.whole() for text in texts.values()], quick=True, deadline=deadline
        )
        gains = _gains(texts, logits, _QUICK_WEIGHT)
    best = [one.line for one in spread_out(_with_gains(ranked, gains), pool.sort) if one.line in texts][
        :count
    ]
    windows = [texts[line].from_best_sentence() for line in best]
    logits = encoder.score(question, windows, tokens=_tokens_with(question), deadline=deadline)
    # Among these the careful model's word replaces the quick one's, so they all start from the same gain.
    return gains | _gains(best, logits, _CAREFUL_WEIGHT, least=max(gains[line] for line in best))


def _gains_in_any_language(
    pool: Pool, texts: dict[Line, RerankerText], deadline: Deadline
) -> dict[Line, float]:
    # Only now is it known to be needed, and its first use downloads it.
    with deadline.paused():
        encoder, question = load_multilingual_cross_encoder(), pool.wording.question
    best = list(texts)[: max(_READ_IN_ANY_LANGUAGE, int(_SHARE_READ_IN_ANY_LANGUAGE * len(texts)))]
    windows = [texts[line].from_best_sentence() for line in best]
    tokens = _tokens_with(question) + _MORE_TOKENS_IN_ANY_LANGUAGE
    return _gains(
        best, encoder.score(question, windows, tokens=tokens, deadline=deadline.half()), _CAREFUL_WEIGHT
    )


def _tokens_with(question: str) -> int:
    return _PASSAGE_TOKENS + min(len(question) // _CHARACTERS_A_TOKEN, _PASSAGE_TOKENS)


def _gains(
    lines: Iterable[Line], logits: Sequence[float], weight: float, least: float = 0.0
) -> dict[Line, float]:
    """A line can only gain, so none that was read falls behind one that was not."""
    return {line: least + weight * (logit - min(logits)) for line, logit in zip(lines, logits, strict=True)}


def _with_gains(ranked: Sequence[Scored], gains: dict[Line, float]) -> list[Scored]:
    rescored = (
        one._replace(score=one.score + gains[one.line]) if one.line in gains else one for one in ranked
    )
    return sorted(rescored, key=lambda one: -one.score)

"""Has small models read the best few lines, and adds their word to the scores."""

import math
import re
from collections.abc import Iterable, Sequence

from grepseek.base import Deadline, OutOfTime
from grepseek.runtime import (
    CrossEncoder,
    EncoderUnavailable,
    load_cross_encoder,
    load_multilingual_cross_encoder,
)
from grepseek.search.assist.per_file import by_file
from grepseek.search.assist.rank import POINTS_OF_FEEDBACK, Pool, Scored, spread_out
from grepseek.search.assist.reranker_text import RerankerText
from grepseek.search.assist.source import Line
from grepseek.search.assist.wording import Wording, is_english

_MOST_READ = {"words": 18, "command and question": 7}
"""How many of the best candidates are read. A command has already narrowed them."""
_MOST_READ_OF_ALL_FILES, _FEWEST_READ_OF_A_FILE = 48, 3
_READ_AGAIN, _SHARE_READ_AGAIN = 5, 0.25
"""How many the cross-encoder reads after the sentence encoder, or that share if it is more."""
_READ_IN_ANY_LANGUAGE, _SHARE_READ_IN_ANY_LANGUAGE, _MORE_TOKENS_IN_ANY_LANGUAGE = 6, 0.33, 30
"""That model takes twice as long, and cuts a text into more tokens."""
_PASSAGE_TOKENS, _CHARACTERS_A_TOKEN = 100, 4
"""For the same time, short windows of many passages rank better than few whole ones."""
_WORTH_OF_A_COSINE, _WORTH_OF_A_LOGIT = 20.0, 0.7
_TELLING_THE_LANGUAGE = 3
_NOT_ASCII, _NOT_LATIN = re.compile(r"[^\W\0-\x7f]"), re.compile(r"[^\W\0-\u02af]{2}")

_Texts = dict[Line, RerankerText]


def reranked(
    ranked: list[Scored], pool: Pool, deadline: Deadline, *, per_file: bool
) -> tuple[list[Scored], str]:
    """With the name of the cross-encoder, if they were read. Raises `EncoderUnavailable`."""
    # A model reads only the start of a question, and would bury the passages that fit the rest.
    if pool.wording.compiled.is_long():
        return ranked, ""
    read = (_best_of_each_file if per_file else _best_of_all)(ranked, pool)
    if len(read) < 2:
        return ranked, ""
    texts = {one.line: RerankerText(one.line, pool.wording) for one in read}
    first = [texts[one.line].whole() for one in read[:_TELLING_THE_LANGUAGE]]
    try:
        if _is_foreign(pool.wording) and not is_english(first[0]):
            return _in_any_language(ranked, pool, texts, deadline)
        if is_english(" ".join([pool.wording.question, *first])):
            return _in_english(ranked, pool, texts, deadline.half())
        return ranked, ""  # They are figures or code, whose order a model of prose would only upset.
    except OutOfTime:
        raise EncoderUnavailable("that would have taken too much of the search's time") from None


def _is_foreign(wording: Wording) -> bool:
    """Only on clear signs, since the model for other languages is a large download."""
    if wording.language == "en":
        return _NOT_LATIN.search(wording.question) is not None
    return bool(wording.language) or _NOT_ASCII.search(wording.question) is not None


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


def _in_english(
    ranked: list[Scored], pool: Pool, texts: _Texts, deadline: Deadline
) -> tuple[list[Scored], str]:
    """A sentence encoder tells what a passage is about, and a cross-encoder whether it has the answer."""
    encoder, question, count = load_cross_encoder(), pool.wording.question, len(texts)
    if pool.kind == "words":
        ranked = _by_subject(ranked, pool, encoder, texts, deadline)
        count = max(_READ_AGAIN, int(_SHARE_READ_AGAIN * count))
    best = [one.line for one in spread_out(ranked, pool.sort) if one.line in texts][:count]
    windows = [texts[line].from_best_sentence() for line in best]
    logits = encoder.score(question, windows, tokens=_tokens_with(question), deadline=deadline)
    return _with_gains(ranked, best, logits, _WORTH_OF_A_LOGIT), encoder.name


def _by_subject(
    ranked: list[Scored], pool: Pool, encoder: CrossEncoder, texts: _Texts, deadline: Deadline
) -> list[Scored]:
    """By nearness to the question, and to the passages that this puts first."""
    whole = [text.whole() for text in texts.values()]
    rows = encoder.cosines(pool.wording.question, whole, _PASSAGE_TOKENS, deadline)
    before = {one.line: one.score for one in ranked}
    scores = [before[line] + _WORTH_OF_A_COSINE * row[0] for line, row in zip(texts, rows, strict=True)]
    shares = [math.exp((score - max(scores)) / POINTS_OF_FEEDBACK) for score in scores]
    cosines = [
        own + pool.feedback * sum(map(float.__mul__, shares, others)) / sum(shares) for own, *others in rows
    ]
    return _with_gains(ranked, texts, cosines, _WORTH_OF_A_COSINE)


def _in_any_language(
    ranked: list[Scored], pool: Pool, texts: _Texts, deadline: Deadline
) -> tuple[list[Scored], str]:
    # Only now is it known to be needed, and its first use downloads it.
    with deadline.paused():
        encoder, question = load_multilingual_cross_encoder(), pool.wording.question
    best = list(texts)[: max(_READ_IN_ANY_LANGUAGE, int(_SHARE_READ_IN_ANY_LANGUAGE * len(texts)))]
    windows = [texts[line].from_best_sentence() for line in best]
    tokens = _tokens_with(question) + _MORE_TOKENS_IN_ANY_LANGUAGE
    logits = encoder.score(question, windows, tokens=tokens, deadline=deadline.half())
    return _with_gains(ranked, best, logits, _WORTH_OF_A_LOGIT), encoder.name


def _tokens_with(question: str) -> int:
    return _PASSAGE_TOKENS + min(len(question) // _CHARACTERS_A_TOKEN, _PASSAGE_TOKENS)


def _with_gains(
    ranked: Sequence[Scored], read: Iterable[Line], verdicts: Sequence[float], worth: float
) -> list[Scored]:
    """A line can only gain, so none that was read falls behind one that was not."""
    gains = {line: worth * (verdict - min(verdicts)) for line, verdict in zip(read, verdicts, strict=True)}
    rescored = (
        one._replace(score=one.score + gains[one.line]) if one.line in gains else one for one in ranked
    )
    return sorted(rescored, key=lambda one: -one.score)

"""The order that lines are shown in: ranked, then reranked, with what was already shown last."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import compress
from operator import not_

from grepseek.base import Deadline, OutOfTime
from grepseek.runtime import CrossEncoder, RerankerUnavailable, load_cross_encoder
from grepseek.search.assist.candidate import Candidate
from grepseek.search.assist.defining import definitions_first
from grepseek.search.assist.per_file import by_file
from grepseek.search.assist.rank import Pool, Scored, spread_out
from grepseek.search.assist.source import Line
from grepseek.search.assist.wording import Wording, is_english
from grepseek.search.query import Focus
from grepseek.text import Passage

_MOST_READ = {"words": 30, "command and question": 12}
"""How many of the best candidates the cross-encoder reads. A command has already narrowed them."""
_MOST_READ_OF_ALL_FILES, _FEWEST_READ_OF_A_FILE = 60, 3
_CROSS_ENCODER_WEIGHT = 0.8
_TELLING_THE_LANGUAGE = 3


def prepare(focus: Focus) -> None:
    """Call it before a command's time starts to count, since the first use downloads the reranker."""
    if focus.rerank and focus.question:
        with suppress(RerankerUnavailable):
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
        if focus.rerank and focus.question and (reranked := _reranked(ranked, pool, to_read, deadline)):
            ranked, ordered.reranker = reranked, CrossEncoder.name
    except RerankerUnavailable as reason:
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
    ranked: Sequence[Scored],
    pool: Pool,
    to_read: Callable[[Sequence[Scored], Pool], Sequence[Scored]],
    deadline: Deadline,
) -> list[Scored] | None:
    # It reads only the start of a question, and would bury the passages that fit the rest.
    if pool.wording.compiled.is_long():
        return None
    read, question = to_read(ranked, pool), pool.wording.question
    if len(read) < 2:
        return None
    texts = [for_cross_encoder(one.line, pool.wording) for one in read]
    # It was trained on English alone, and would only add noise to the order of anything else.
    if not is_english(" ".join([question, *texts[:_TELLING_THE_LANGUAGE]])):
        return None
    try:
        logits = load_cross_encoder().score(question, texts, deadline=deadline.half())
    except OutOfTime:
        raise RerankerUnavailable("that would have taken too much of the search's time") from None
    # A line can only gain, so none that was read falls behind one that was not.
    gains = {
        one.line: _CROSS_ENCODER_WEIGHT * (logit - min(logits))
        for one, logit in zip(read, logits, strict=True)
    }
    rescored = [one._replace(score=one.score + gains.get(one.line, 0.0)) for one in ranked]
    return sorted(rescored, key=lambda one: -one.score)


def for_cross_encoder(line: Line, wording: Wording) -> str:
    candidate = Candidate(line, wording)
    passage = Passage(candidate.shown, candidate.passage.title, fields=candidate.passage.fields)
    headings, table, text = passage.parts()
    folder = passage.file.rpartition("/")[0]
    return ". ".join(filter(None, [folder, passage.title, headings, table, text]))

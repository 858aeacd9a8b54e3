"""The order that lines are shown in: ranked, then reranked, with what was already shown last."""

from contextlib import suppress
from dataclasses import dataclass, field
from itertools import compress
from operator import not_

from grepseek.base import Deadline
from grepseek.runtime import EncoderUnavailable, load_cross_encoder
from grepseek.search.assist.candidate import Candidate
from grepseek.search.assist.defining import definitions_first
from grepseek.search.assist.rank import Pool, spread_out
from grepseek.search.assist.rerank import reranked
from grepseek.search.assist.source import Line
from grepseek.search.query import Focus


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
    try:
        if focus.rerank and focus.question:
            ranked, ordered.reranker = reranked(ranked, pool, deadline, per_file=per_file)
    except EncoderUnavailable as reason:
        ordered.rerank_failure = str(reason)
        ordered.notices.append(f"The lines were not reranked: {reason}.")
    new = definitions_first([one.line for one in spread_out(ranked, pool.sort)], pool.names)
    ordered.lines = [*new, *(one.line for one in seen)]
    return ordered

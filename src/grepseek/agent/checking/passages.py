"""Which passages the reader is given: those that the model's searches found, and a few more."""

import re
import threading
from collections.abc import Callable, Sequence

from grepseek.agent.checking.question import AskedQuestion
from grepseek.agent.checking.reading import has_words, text_to_read, title_words, words_of
from grepseek.agent.dialects.brief.unseen import not_in, telling_words
from grepseek.agent.trajectory import Trajectory
from grepseek.base import GrepSeekError
from grepseek.search import OpenCorpus
from grepseek.text import Passage

_MOST_FOUND, _MOST_ADDED = 5, 2
_NAME = re.compile(r"[A-ZÀ-Þ][\w'’.-]*(?: (?:(?:of|the|de|and) )*[A-ZÀ-Þ0-9][\w'’-]*)*")
_NAMES_SOUGHT = 12
_ARTICLES_LOOKED_THROUGH, _DOCUMENTS_LOOKED_THROUGH = 30, 5

_Find = Callable[[str, int], list[Passage]]


def passages_found(trajectory: Trajectory) -> list[Passage]:
    """With any that the model had no room for."""
    passages: dict[str, Passage] = {}
    for result in filter(None, (call.result for call in trajectory.tool_calls)):
        # A count is no passage, and nor is the name of a file.
        for hit in (hit for hit in result.hits if hit.title or hit.file or len(hit.text.split()) > 1):
            passages.setdefault(hit.key, hit)
    return list(passages.values())[:_MOST_FOUND]


def further_passages(
    question: AskedQuestion,
    found: Sequence[Passage],
    corpus: OpenCorpus,
    timeout: float,
    cancel: threading.Event | None,
) -> list[Passage]:
    """Those that a tiny model seldom looks up."""

    def find(words: str, top: int) -> list[Passage]:
        try:
            hits = corpus.find(words, top=top, timeout=timeout, cancel=cancel).hits
        except GrepSeekError:
            return []  # What was found already is worth reading without them.
        return [hit for hit in hits if all(hit.key != each.key for each in found)]

    if not found:
        return []
    return (_other_documents if found[0].file else _articles_named)(question, found, find)[:_MOST_ADDED]


def _other_documents(question: AskedQuestion, found: Sequence[Passage], find: _Find) -> list[Passage]:
    """A price or a date may have been changed since, in another file."""
    hits = find(question.text, _DOCUMENTS_LOOKED_THROUGH) if question.wants_a_figure else []
    return [hit for hit in hits if all(hit.file != each.file for each in found)]


def _articles_named(question: AskedQuestion, found: Sequence[Passage], find: _Find) -> list[Passage]:
    """The second hop of a question is often one of these."""
    first = found[0]
    if not first.title or not (unseen := not_in(text_to_read(first), telling_words(question.text))):
        return []
    names = [name for name in _NAME.findall(first.text) if not has_words(question.text, words_of(name))]
    hits = find(" ".join([*unseen, *list(dict.fromkeys(names))[:_NAMES_SOUGHT]]), _ARTICLES_LOOKED_THROUGH)
    texts = [question.text, *(each.text for each in found[:2])]
    return [hit for hit in hits if any(has_words(text, title_words(hit)) for text in texts)]

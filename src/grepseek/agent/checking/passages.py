"""Which passages the reader is given: those that the model's searches found, and articles that they name."""

import re
import threading
from collections.abc import Sequence
from contextlib import suppress

from grepseek.agent.checking.reading import has_words, text_to_read, title_words, words_of
from grepseek.agent.dialects.brief.unseen import not_in, telling_words
from grepseek.agent.trajectory import Trajectory
from grepseek.base import GrepSeekError
from grepseek.search import OpenCorpus
from grepseek.text import Passage

_MOST_FOUND, _MOST_NAMED = 5, 2
_NAME = re.compile(r"[A-ZÀ-Þ][\w'’.-]*(?: (?:(?:of|the|de|and) )*[A-ZÀ-Þ0-9][\w'’-]*)*")
_NAMES_SOUGHT, _LOOKED_THROUGH = 12, 30


def passages_found(trajectory: Trajectory) -> list[Passage]:
    """With any that the model had no room for."""
    passages: dict[str, Passage] = {}
    for result in filter(None, (call.result for call in trajectory.tool_calls)):
        # A count is no passage, and nor is the name of a file.
        for hit in (hit for hit in result.hits if hit.title or hit.file or len(hit.text.split()) > 1):
            passages.setdefault(hit.key, hit)
    return list(passages.values())[:_MOST_FOUND]


def articles_named(
    question: str,
    found: Sequence[Passage],
    corpus: OpenCorpus,
    timeout: float,
    cancel: threading.Event | None,
) -> list[Passage]:
    """The second hop of a question is often one of these, and a tiny model seldom looks it up."""
    if not found or found[0].file or not found[0].title:
        return []
    if not (unseen := not_in(text_to_read(found[0]), telling_words(question))):
        return []
    names = [name for name in _NAME.findall(found[0].text) if not has_words(question, words_of(name))]
    words = " ".join([*unseen, *list(dict.fromkeys(names))[:_NAMES_SOUGHT]])
    texts, keys = [question, *(each.text for each in found[:2])], {each.key for each in found}
    # What was found already is worth reading without them.
    with suppress(GrepSeekError):
        hits = corpus.find(words, top=_LOOKED_THROUGH, timeout=timeout, cancel=cancel).hits
        named = (hit for hit in hits if any(has_words(text, title_words(hit)) for text in texts))
        return [hit for hit in named if hit.key not in keys][:_MOST_NAMED]
    return []

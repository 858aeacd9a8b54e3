"""Passages as the page shows them: as results, and as evidence within their documents."""

import re
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import pairwise
from typing import Any

from grepseek.base import GrepSeekError
from grepseek.corpus import Picture, keeps_lines, overlap, picture_of_page, source_file
from grepseek.search import DEFAULT_TIMEOUT, NoWords, OpenCorpus, Root, file_named, places_of, with_unread
from grepseek.text import (
    Passage,
    around_mark,
    excerpt_in_pieces,
    place,
    place_in_file,
    place_or_id,
    source_of,
    without_labels,
)

_RESULTS = 8
_SECONDS_FOR_HALF_A_WORD = 0.07
_SNIPPET = 260
"""Characters."""
_AROUND = 12
"""Passages on either side of the one that is opened."""
_WORDS_OF_A_LINE = 40
_LINK = re.compile(r"\[([^\[\]]*)\]\([^()\s]{1,500}\)")


def results_while_typing(
    corpus: OpenCorpus, words: str, cancel: threading.Event | None = None
) -> dict[str, Any]:
    """Half a word, such as "Amaz", may be slow to rule out of every passage. It is then left for a pause."""
    finished, _, last = words.rpartition(" ")
    if len(last) > 1 or not last.isascii():
        if not finished:
            return results_for(corpus, words, False, cancel)
        with suppress(GrepSeekError):
            return results_for(corpus, words, False, cancel, _SECONDS_FOR_HALF_A_WORD)
    return results_for(corpus, finished, False, cancel) | {"isPartial": True}


def results_for(
    corpus: OpenCorpus,
    words: str,
    rerank: bool,
    cancel: threading.Event | None = None,
    timeout: float = DEFAULT_TIMEOUT,
) -> dict[str, Any]:
    try:
        result = corpus.find(words, top=_RESULTS, rerank=rerank, timeout=timeout, cancel=cancel)
    except NoWords:
        return {"passages": [], "notice": ""}
    cards = [
        {
            **labelled(source_of(each)),
            "headings": each.parts()[0],
            "snippet": _snippet(each.parts()[2], words),
        }
        for each in result.hits
    ]
    return {
        "passages": cards,
        "absence": result.absence,
        "notice": with_unread(result, corpus, words).notice_for_a_person,
    }


def labelled(source: Mapping[str, Any]) -> dict[str, Any]:
    file, where = source["file"] if place(source) else None, place_or_id(source)
    before, marked, after = around_mark(source)
    card = {**source, "file": file, "place": where, "excerpt": _for_a_glance(without_labels(source["text"]))}
    return card | {"pieces": [without_labels(before), marked, after]} if marked else card


def evidence(corpus: OpenCorpus, file: str, key: str, text: str, shift: int) -> dict[str, Any]:
    """The part of a document around the passage that holds `text`, or `shift` screens further on."""
    passages = _passages_of(corpus, file)
    marked, near = _sought(passages, key, text)
    start = near - _AROUND + shift * (2 * _AROUND + 1)
    shown = range(max(0, start), min(len(passages), start + 2 * _AROUND + 1))
    views = [_in_document(passages[at], is_marked=at == marked) for at in shown]
    for before, view in pairwise(views):
        repeated = 0 if view["isCode"] else overlap(before["text"], view["text"])
        if repeated and view["isMarked"]:
            before["text"] = before["text"][:-repeated].rstrip()
        elif repeated:
            view["text"] = view["text"][repeated:].lstrip()
    return {
        "passages": views,
        "isGone": bool(text and key) and marked is None,
        "page": passages[near].page if _is_of_a_pdf(passages[near]) else None,
        "member": passages[near].member,
        "hasEarlier": start > 0,
        "hasLater": shown.stop < len(passages),
    }


def page_picture(
    corpus: OpenCorpus, roots: Sequence[Root], file: str, page: int, key: str, text: str, encoding: str | None
) -> Picture:
    passages = _passages_of(corpus, file)
    path, (marked, near) = file_named(file, roots), _sought(passages, key, text)
    if path is None or not _is_of_a_pdf(passages[near]):
        raise GrepSeekError(f"{file} is not a PDF on this machine")
    with source_file(path, passages[near], encoding) as pdf:
        if marked is None or passages[marked].page != page:
            return picture_of_page(pdf, page)
        where = place_in_file(passages[marked])
        texts = [each.parts()[2] for each in passages[: marked + 1] if place_in_file(each) == where]
        before = " ".join(one[: len(one) - overlap(one, after)] for one, after in pairwise(texts))
        return picture_of_page(pdf, page, texts[-1], before)


def _is_of_a_pdf(passage: Passage) -> bool:
    return (passage.member or passage.file).lower().endswith(".pdf")


def _sought(passages: Sequence[Passage], key: str, text: str) -> tuple[int | None, int]:
    """The passage that has the text, and the one to open. A changed file opens where the text used to be."""
    marked = _index_of(passages, key, text) if text else None
    return marked, next((at for at, p in enumerate(passages) if p.id == key), 0) if marked is None else marked


def _passages_of(corpus: OpenCorpus, file: str) -> list[Passage]:
    """Only a file that has passages is the corpus's own."""
    passages = corpus.passages(file)
    if not passages:
        raise GrepSeekError(f"{file} is not among the documents that were read")
    return passages


def _index_of(passages: Sequence[Passage], key: str, text: str) -> int | None:
    """`text` may be an excerpt."""
    parts = [" ".join(part.split()) for part in text.split("…")]

    def holds_it(at: int) -> bool:
        return all(map(" ".join(passages[at].visible_text.split()).__contains__, parts))

    found = next(filter(holds_it, sorted(range(len(passages)), key=lambda at: passages[at].id != key)), None)
    return _likest(passages, text) if found is None and not key else found


def _likest(passages: Sequence[Passage], line: str) -> int | None:
    """A line of a file's text may have markup, or be longer than a passage."""
    wanted = set(pairwise(re.findall(r"\w+", _for_a_glance(line))[:_WORDS_OF_A_LINE]))
    shared = [len(wanted.intersection(pairwise(re.findall(r"\w+", each.text)))) for each in passages]
    return shared.index(max(shared)) if 2 * max(shared) > len(wanted) else None


def _in_document(passage: Passage, *, is_marked: bool) -> dict[str, Any]:
    headings, _, text = passage.parts()
    return {
        "title": passage.title,
        "headings": headings,
        "text": text,
        "where": place_in_file(passage),
        "isCode": keeps_lines(passage),
        "isMarked": is_marked,
    }


def _for_a_glance(text: str) -> str:
    return " ".join(_LINK.sub(r"\1", text).split())


def _snippet(text: str, words: str) -> list[str]:
    """The stretch with the most of the words, in pieces of which every second one is such a word."""
    text = _for_a_glance(text)
    places = places_of(words, text)

    def different_words_from(start: int) -> int:
        return len(
            {text[first:last].lower() for first, last in places if start <= first < start + _SNIPPET - 60}
        )

    best = max((first for first, _ in places), key=different_words_from, default=0)
    start = max(0, min(best - 40, len(text) - _SNIPPET))
    return excerpt_in_pieces(text, start, start + _SNIPPET, places)

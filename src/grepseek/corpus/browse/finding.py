"""The passages that best fit some plain words, with no language model."""

import logging
import os
import re
from collections.abc import Sequence
from dataclasses import replace

from grepseek.base import GrepSeekError
from grepseek.corpus.browse.files import Files, holds_files, output_of
from grepseek.search import (
    CORPUS_NAME,
    DEFAULT_MAX_BYTES,
    DEFAULT_TIMEOUT,
    DEFAULT_TOP,
    EVERY_LINE,
    MOST_LINES,
    SHORTENED,
    Focus,
    Result,
    Searcher,
    Wording,
    command_for,
    describe,
    run_focused,
    with_unread,
)
from grepseek.text import Passage

_log = logging.getLogger(__name__)
_NUMBERED = re.compile(r"(\d+):(.*)", re.DOTALL)


class NoWords(GrepSeekError):
    pass


def find(
    corpus: Searcher,
    words: str,
    *,
    top: int = DEFAULT_TOP,
    paths: Sequence[str] = (),
    rerank: bool = True,
    timeout: float = DEFAULT_TIMEOUT,
) -> list[Passage]:
    """The passages that best fit a question or a few words, best first.

    Args:
        corpus: What to search, from `open_corpus`.
        words: In any order and any form. A passage need not have them all.
        top: The most passages to give, up to 1,000.
        paths: Files, folders or globs to confine a search of documents to.
        rerank: Have a small cross-encoder read the best few. If it cannot be had, a warning is logged.
        timeout: In seconds.

    A passage that was not cut from a document has its line's number in `fields["corpus_line"]`.

    Example:
        with grepseek.open_corpus("notes") as corpus:
            for passage in grepseek.find(corpus, "lease end date"):
                print(passage.file, passage.page, passage.text)
    """
    if isinstance(corpus, str | os.PathLike):
        raise GrepSeekError(f"find needs an open corpus: give it open_corpus({os.fspath(corpus)!r})")
    paths = [paths] if isinstance(paths, str) else paths
    result = search_in_words(corpus, words, top, paths, rerank, timeout, numbered=not paths)
    for remark in filter(None, [result.absence, notice_for_a_person(result, corpus, words)]):
        _log.warning("%s", remark)
    lines = result.stdout.decode(errors="replace").split("\n")[:-1]
    return list(map(Passage.parse if paths else _numbered_passage, lines))


def search_in_words(
    corpus: Searcher,
    words: str,
    top: int,
    paths: Sequence[str],
    rerank: bool,
    timeout: float,
    max_bytes: int = DEFAULT_MAX_BYTES,
    *,
    numbered: bool = False,
) -> Result:
    """As `find`, but the lines as a command gives them."""
    focus = Focus.of(words, (), rerank)
    if not Wording(focus.question).compiled.words():
        raise NoWords("there is no word to find. To search for symbols, use a command: rg -F")
    if not 0 < top <= MOST_LINES:
        raise GrepSeekError(f"top must be from 1 to {MOST_LINES:,}")
    command = command_for(top, numbered=numbered)
    if paths:
        if not holds_files(corpus):
            raise GrepSeekError("paths apply only to a corpus of documents")
        command = f"{Files(corpus, timeout).scope(paths)} {CORPUS_NAME} | {EVERY_LINE} | head -n {top}"
    result = run_focused(corpus, command, focus, timeout=timeout, max_bytes=max_bytes, assist=True)
    if result.timed_out:
        raise GrepSeekError(f"the search took over {timeout:g} s. `grepseek index` makes a large corpus fast")
    if result.route != "assisted":
        if describe(corpus).raw:
            raise GrepSeekError("find ranks passages, so it cannot go with --raw")
        output_of(result)
        raise GrepSeekError(f"{corpus!r} cannot rank by words. If it is a search server, upgrade it")
    return result


def notice_for_a_person(result: Result, corpus: Searcher, words: str) -> str:
    """It names the files that were not read. That long passages were shortened is not worth saying."""
    return with_unread(replace(result, notice=result.notice.replace(SHORTENED, "")), corpus, words).notice


def places_of(words: str, text: str) -> list[tuple[int, int]]:
    """Where `text` has any of the words, in any of their forms: each start and end, in order."""
    wording = Wording(Focus.of(words, (), False).question)
    return [(start, end) for start, end, _ in wording.compiled.places_in(text)]


def _numbered_passage(line: str) -> Passage:
    found = _NUMBERED.match(line)
    assert found is not None
    passage = Passage.parse(found[2])
    return (
        passage if passage.file else replace(passage, fields=passage.fields | {"corpus_line": int(found[1])})
    )

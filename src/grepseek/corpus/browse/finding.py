"""The passages that best fit some plain words, with no language model."""

import logging
from collections.abc import Sequence

from grepseek.corpus.browse.files import Files
from grepseek.search import DEFAULT_TIMEOUT, Searcher, as_corpus, with_unread
from grepseek.text import Passage

_log = logging.getLogger(__name__)


def find(
    corpus: Searcher,
    words: str,
    *,
    top: int | None = None,
    per_file: int | None = None,
    paths: Sequence[str] = (),
    rerank: bool = True,
    timeout: float = DEFAULT_TIMEOUT,
) -> list[Passage]:
    """The passages that best fit a question or a few words, best first.

    Args:
        corpus: What to search, from `open_corpus`.
        words: In any order and any form. A passage need not have them all.
        top: The most passages to give, up to 1,000. By default 5, or with `per_file` enough for 50 files.
        per_file: Give the best so many of each file that has some that fit, the best file first.
            If more files fit than are given, a warning is logged.
        paths: Files, folders or globs to confine a search of documents to.
        rerank: Have a small cross-encoder read the best few. If it cannot be had, a warning is logged.
        timeout: In seconds.

    A passage that was not cut from a document has its line's number in `fields["corpus_line"]`.

    Example:
        with grepseek.open_corpus("notes") as corpus:
            for passage in grepseek.find(corpus, "lease end date"):
                print(passage.file, passage.page, passage.text)
    """
    opened = as_corpus(corpus)
    paths = [paths] if isinstance(paths, str) else paths
    if paths and opened.holds_files():
        paths = Files(opened).checked(paths)
    result = opened.find(
        words,
        top=top,
        per_file=per_file,
        paths=paths,
        numbered=not (paths or per_file),
        rerank=rerank,
        timeout=timeout,
    )
    for remark in filter(
        None, [result.absence, with_unread(result, opened, words, paths).notice_for_a_person]
    ):
        _log.warning("%s", remark)
    return result.hits

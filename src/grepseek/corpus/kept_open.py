"""Corpora that stay open from one command to the next, in a process that runs many."""

import logging
from collections.abc import Hashable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from grepseek.base import GrepSeekError, cache_entries, stamp_of
from grepseek.corpus.documents.ocr_languages import ocr_languages
from grepseek.corpus.location import open_corpus
from grepseek.search import Locations, OpenCorpus, Root, as_list, chosen_roots

MOST_KEPT = 4


class _Kept(NamedTuple):
    corpus: OpenCorpus
    roots: list[Root]
    stamp: object


class KeptCorpora:
    """For one thread. Each use finds and says what it would if the corpus had just been opened."""

    def __init__(self) -> None:
        self._kept: dict[Hashable, _Kept] = {}
        """The last to be used comes last."""

    @contextmanager
    def open(self, location: Locations, **options: Any) -> Iterator[OpenCorpus]:
        """It takes the arguments of `open_corpus`, but for `watch`."""
        locations = as_list(location)
        try:
            roots = chosen_roots(locations, options.get("exclude", ()), options.get("include", ()))
        except GrepSeekError:  # It is a server or shards, or else opening it will say what is wrong.
            roots = []
        if not roots:
            with open_corpus(locations, **options) as corpus:
                yield corpus
            return
        stamp = _stamp_if_lone_file(roots)
        paths = tuple(Path(each).expanduser().absolute() for each in locations)
        key = *locations, paths, *roots, repr(options), repr(ocr_languages())

        with ExitStack() as unless_kept, _warnings() as warnings:
            if (kept := self._kept.pop(key, None)) and kept.stamp == stamp:
                corpus = unless_kept.enter_context(kept.corpus)
                corpus.reopen()
            else:
                if kept:
                    kept.corpus.close()
                corpus = unless_kept.enter_context(open_corpus(locations, watch=True, **options))
            yield corpus
            # A file's warnings are given once, and opening it again costs little.
            if not (stamp and warnings):
                unless_kept.pop_all()
                self._kept[key] = _Kept(corpus, roots, stamp)
        self.close(keep=MOST_KEPT)

    def tidy(self) -> bool:
        """Between commands: find edits that were not reported, and let go of whatever has been deleted.

        Returns whether any corpus has work left.
        """
        for key, (corpus, roots, stamp) in list(self._kept.items()):
            with suppress(GrepSeekError, OSError):
                if stamp == _stamp_if_lone_file(roots) and corpus.recheck():
                    continue
            self._kept.pop(key).corpus.close()
        cache_entries()  # It drops those that are no longer wanted.
        return any(each.corpus.has_work_left() for each in self._kept.values())

    def close(self, *, keep: int = 0) -> None:
        while len(self._kept) > keep:
            self._kept.pop(next(iter(self._kept))).corpus.close()


def _stamp_if_lone_file(roots: list[Root]) -> object:
    """Its contents decide what kind of corpus it is."""
    return len(roots) == 1 and roots[0].path.is_file() and stamp_of(roots[0].path)


class _Collector(logging.Handler):
    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self.records: list[logging.LogRecord] = []

    def emit(self, record: logging.LogRecord) -> None:
        self.records.append(record)


@contextmanager
def _warnings() -> Iterator[list[logging.LogRecord]]:
    logger, collector = logging.getLogger("grepseek"), _Collector()
    logger.addHandler(collector)
    try:
        yield collector.records
    finally:
        logger.removeHandler(collector)

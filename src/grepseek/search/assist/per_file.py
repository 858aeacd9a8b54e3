"""The best passages of each file, for a question that is asked of many files at once."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import accumulate

from grepseek.search.assist.by_words import WordSearch
from grepseek.search.assist.candidate import Candidate
from grepseek.search.assist.rank import Pool
from grepseek.search.assist.source import Line
from grepseek.search.assist.term import Term
from grepseek.search.assist.wording import Wording
from grepseek.text import FILE_FIELD

_FILE_FIELD = re.compile(FILE_FIELD.encode() + rb'(?:[^"\\]|\\.)*"')
_CANDIDATES, _MOST_OF_A_FILE, _FEWEST_FOR_A_PLACE = 3000, 300, 8
"""How many lines are ranked: in all, of one file, and for each of a file's passages that is shown."""
_LINES_A_ROUND = 150
_SHORTER_TEXTS = (900, 750, 600, 450, 300)
"""In characters. With fewer, a figure is often parted from what it is the figure of."""

ByFile = dict[bytes, list[Line]]


def by_file(lines: Iterable[Line]) -> ByFile:
    """Under each file's field as the corpus has it. The files and their lines keep their order."""
    files: ByFile = {}
    for line in lines:
        if field := _FILE_FIELD.search(line[0]):
            files.setdefault(field[0], []).append(line)
    return files


def gather_by_file(
    search: WordSearch, found: Sequence[Line], per_file: int, top: int
) -> tuple[list[Line], bool]:
    """Candidates from the best files, enough to fill `top` places, and whether more files fit.

    `found` are the best lines of all, which may well come from one file.
    """
    files = by_file(found)
    # Each round passes over the files that are known, so that none can crowd out another.
    while files and len(files) <= top:
        others = by_file(_best_lines(search, _of_files(files, invert=True), max(top, _LINES_A_ROUND)))
        if others.keys() <= files.keys():
            break
        files |= others
    pool = Pool([line for lines in files.values() for line in lines], search.wording)
    best = _filling(by_file(one.line for one in pool.scored()), per_file, top)
    depth = max(min(_CANDIDATES // max(len(best), 1), _MOST_OF_A_FILE), _FEWEST_FOR_A_PLACE * per_file)
    deeper = _deepened(search, best, depth)
    return list(dict.fromkeys(line for file in best for line in deeper[file])), len(best) < len(files)


def best_of_each(ordered: Sequence[Line], per_file: int, top: int) -> tuple[list[Line], bool]:
    """The first lines of each file together, and whether any file had to be left out."""
    files = by_file(ordered)
    best = _filling(files, per_file, top)
    return [line for lines in best.values() for line in lines[:per_file]][:top], len(best) < len(files)


def fitted(shown: Sequence[Candidate], wording: Wording, room: int) -> list[Candidate]:
    """As many as `room` bytes hold. Every text is shortened before any file is left out."""
    lines = list(shown)
    for most in _SHORTER_TEXTS:
        if sum(len(one.render()) for one in lines) <= room:
            break
        lines = [one.shortened_to(most, wording) for one in shown]
    ends = accumulate(len(one.render()) for one in lines)
    return [one for one, end in zip(lines, ends, strict=True) if end <= room] or lines[:1]


def _filling(files: ByFile, per_file: int, top: int) -> ByFile:
    """The first files, as many as it takes to fill `top` places."""
    taken: ByFile = {}
    for file, lines in files.items():
        if top <= 0:
            break
        taken[file], top = lines, top - min(len(lines), per_file)
    return taken


def _deepened(search: WordSearch, files: ByFile, depth: int) -> ByFile:
    """With the best `depth` lines of each. A file may have been found by a single line, and not its best."""
    files = {file: lines[:depth] for file, lines in files.items()}
    wanting = [file for file, lines in files.items() if len(lines) < depth]
    while wanting:
        found = by_file(_best_lines(search, _of_files(wanting), depth * len(wanting)))
        for file in wanting:
            files[file] += found.get(file, [])[:depth]
        # There was room for `depth` lines of each, so if none has that many, all were found.
        still = [file for file in wanting if len(found.get(file, ())) < depth]
        wanting = still if len(still) < len(wanting) else []
    return files


def _best_lines(search: WordSearch, files: Term, count: int) -> list[Line]:
    # A search for words gives at least twice as many lines as are to be kept.
    return replace(search, terms=[*search.terms, files], keep=-(-count // 2)).best_lines()


def _of_files(fields: Iterable[bytes], *, invert: bool = False) -> Term:
    return Term(tuple(field.decode(errors="replace") for field in fields), rigid=True, invert=invert)

"""What the corpus has in place of a command's subject that no line holds."""

from grepseek import _native
from grepseek.search.assist.by_words import WordSearch
from grepseek.search.assist.other_spellings import other_spellings
from grepseek.search.assist.source import FirstLines
from grepseek.search.assist.term import Term
from grepseek.search.assist.typos import corrected, corrections_of
from grepseek.text import fold


def respelled(subject: Term, search: WordSearch) -> Term | None:
    """With a code, a figure or a date written otherwise, or with a typo mended. `search` is for its words."""
    if subject.patterns:
        return None
    spellings, text = (
        other_spellings(search.wording.question, unusual=search.is_small),
        fold(subject.texts[0]),
    )
    texts = [text.replace(written, other) for written, others in spellings for other in others]
    return _first_held(texts, search) or _first_held(_without_typos(search), search)


def _without_typos(search: WordSearch) -> list[str]:
    if not (
        search.is_small and any(_native.may_be_mistyped(word) for word, _ in search.wording.compiled.words())
    ):
        return []
    corrections = corrections_of(search.absent_as_written(search.absent([])), search, [])
    return [corrected(search.wording.question, corrections)] if corrections else []


def _first_held(texts: list[str], search: WordSearch) -> Term | None:
    if not texts:
        return None
    (found,) = search.source.first_lines(FirstLines([Term(tuple(texts), word=True, folded=True)], 1))
    each = (Term((text,), word=True, folded=True) for text in texts)
    return next((term for term in each for line, *_ in found.lines if term.compiled.is_in(line)), None)

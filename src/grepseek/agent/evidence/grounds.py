"""What a claim is checked against: some passages and the question."""

from collections.abc import Iterable
from functools import cached_property

from grepseek.agent.evidence.clauses import Clause, clauses_in, content_words, standing, words_in
from grepseek.agent.trajectory import Source
from grepseek.text import UNITS, Figure, is_english


class Grounds:
    """Text that is struck out is no part of them, unless they are made `with_struck`."""

    def __init__(self, passages: Iterable[Source], question: str, *, with_struck: bool = False) -> None:
        self.passages, self.question = list(passages), question
        self._texts = [each["text"] if with_struck else standing(each["text"]) for each in self.passages]
        self.text = "\n".join(self._texts)
        self.labels = "\n".join(
            f"{each['title']}\n{each.get('file', '')} {each.get('sheet', '')}".replace("_", " ")
            for each in self.passages
        )
        """The titles and the names of the files."""

    @cached_property
    def clauses(self) -> list[Clause]:
        return [clause for text in self._texts for clause in clauses_in(text)]

    @cached_property
    def figures(self) -> list[Figure]:
        return [figure for clause in (*self.clauses, *clauses_in(self.labels)) for figure in clause.figures]

    @cached_property
    def asked_figures(self) -> list[Figure]:
        return [figure for clause in clauses_in(self.question) for figure in clause.figures]

    @cached_property
    def spellings(self) -> list[str]:
        """Every word, folded and in order, with those of the question."""
        return words_in(f"{self.text}\n{self.labels}\n{self.question}")

    @cached_property
    def words(self) -> frozenset[str]:
        return frozenset[str]().union(*map(content_words, [*self._texts, self.labels]))

    @cached_property
    def currencies(self) -> set[str]:
        """Those that are named anywhere, as in the heading of a table."""
        names = {*self.spellings, *self.text}
        return {unit.measures for name in names for unit in UNITS.get(name, ()) if unit.is_money}

    @cached_property
    def is_english(self) -> bool:
        return is_english(self.text)

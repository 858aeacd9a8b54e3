"""The look-ups that question making needs, as commands that any searcher can run."""

from grepseek.base import GrepSeekError
from grepseek.search import (
    CORPUS_NAME,
    OpenCorpus,
    quote,
)
from grepseek.text import Passage
from grepseek.training.data.coldstart.query import PhraseSearch, stored_spellings

_MOST_BYTES = 1 << 20
_RANKED = 5


class Library:
    def __init__(self, searcher: OpenCorpus) -> None:
        self._searcher = searcher
        size = searcher.describe().size
        self.size = int(self._lines(f"wc -c < {CORPUS_NAME}")[0]) if size is None else size

    def passage_after(self, offset: int) -> Passage:
        """The first that starts after this byte, so that a long one is no likelier than a short one."""
        lines = self._lines(f"tail -c +{offset + 1} {CORPUS_NAME} | head -n 2")[1:]
        return Passage.parse("".join(lines or self._lines(f"head -n 1 {CORPUS_NAME}")))

    def about(self, phrase: str, question: str = "") -> list[Passage]:
        """The best passages that have a phrase, and first those whose title it is."""
        command = f"rg -F -e {quote(phrase)} {CORPUS_NAME} | head -n {_RANKED}"
        return [Passage.parse(line) for line in self._lines(command, question or phrase)]

    def mentions(self, phrase: str) -> bool:
        queries = (PhraseSearch(spelling, ignore_case=True) for spelling in stored_spellings(phrase))
        return any(self._lines(query.command(1)) for query in queries)

    def _lines(self, command: str, question: str = "") -> list[str]:
        result = self._searcher.run(command, max_bytes=_MOST_BYTES, assist=bool(question), question=question)
        if result.timed_out or result.stderr:
            cause = result.stderr.decode(errors="replace").strip() or "it ran out of time"
            raise GrepSeekError(f"cannot read the corpus with {command}: {cause}")
        return result.stdout.decode(errors="replace").removesuffix("\n").split("\n") if result.stdout else []

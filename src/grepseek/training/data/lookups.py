"""Looking phrases up, with commands that any searcher can run."""

import json
import re
from dataclasses import dataclass

from grepseek.base import GrepSeekError
from grepseek.search import CORPUS_NAME, OpenCorpus, quote
from grepseek.text import Passage

_MOST_BYTES = 1 << 20
_RANKED = 5


@dataclass(frozen=True, slots=True)
class PhraseSearch:
    """A command in the released agent's shape: a phrase, any number of filters, then `head`."""

    phrase: str
    filters: tuple[str, ...] = ()
    ignore_case: bool = False

    def command(self, head: int) -> str:
        first = f"rg {'-i ' if self.ignore_case else ''}-F {_pattern(self.phrase)} {CORPUS_NAME}"
        return " | ".join(
            [first, *(f"rg -i -F {_pattern(word)}" for word in self.filters), f"head -n {head}"]
        )


class PassageLookup:
    """What question making asks of a corpus."""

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


def stored_spellings(text: str) -> list[str]:
    """How a line would store `text`, with letters outside ASCII escaped and without."""
    return list(dict.fromkeys(json.dumps(text, ensure_ascii=escaped)[1:-1] for escaped in (True, False)))


def plain_parts(phrase: str) -> list[str]:
    """The stretches of a phrase that a line stores as they are, whatever it escapes."""
    return [part.strip(" ,.-") for part in re.split(r'[^ -~]+|["\\]', phrase)]


def _pattern(text: str) -> str:
    return f"-e {quote(text)}" if text.startswith("-") else quote(text)

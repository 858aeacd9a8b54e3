"""Whether a turn uses something that the agent could not know yet."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from difflib import SequenceMatcher

from grepseek.search.command import Refusal, parse
from grepseek.search.result import CORPUS_NAME
from grepseek.search.spelling import fold
from grepseek.training.coldstart.environment import Output
from grepseek.training.coldstart.text import FUNCTION_WORDS, Text

_VERDICTS = ("yes", "no")
_CLAIMED_VERDICT = re.compile(r"\banswer(?: is|:| will be| must be| should be)\W+(yes|no)\b", re.I)
_REGEX_CLASS = re.compile(r"\\[bBsSwWdD]|\(\?[a-z]*[:)]")
_TELLING_LETTERS = 4
_NEAR_SPELLING = 0.8


def is_verdict(answer: str) -> bool:
    return Text(answer).letters in _VERDICTS


class Knowledge:
    """What the question and the outputs have shown so far, and the secrets that they have not."""

    def __init__(self, question: str, secrets: Iterable[str]) -> None:
        self._seen: list[Text] = []
        # "No" is an everyday word, so a verdict leaks only by being claimed.
        self._hidden = [Text(secret) for secret in dict.fromkeys(secrets) if not is_verdict(secret)]
        self._learn([Text(question)])

    def read(self, output: Output) -> None:
        self._learn([line.whole for line in output.lines])

    def leak_in_reasoning(self, reasoning: str) -> str | None:
        """The secret that `reasoning` gives away, whole or by one of its names, if any."""
        folded, spelled = Text(fold(reasoning)), Text(reasoning)
        names = {word for at, word in enumerate(spelled.words) if spelled.is_name(at)}
        for secret in self._hidden:
            parts = (word for at, word in enumerate(secret.words) if word in names and secret.is_name(at))
            if folded.holds(secret) or any(_is_telling(word) and not self._has_seen(word) for word in parts):
                return secret.text
        return None

    def leak_in_command(self, command: str) -> str | None:
        """The secret that `command` gives away: whole, in part, misspelled or as a regex."""
        for argument in _search_terms(command):
            term = Text(fold(argument))
            unseen = [word for word in term.words if _is_telling(word) and not self._has_seen(word)]
            for secret in self._hidden:
                if term.holds(secret) or any(_overlaps(word, secret) for word in unseen):
                    return secret.text
                if not self._has_seen(term.letters) and _nearly_spells(term.letters, secret.letters):
                    return secret.text
        return None

    def _learn(self, texts: list[Text]) -> None:
        self._seen += texts
        self._hidden = [secret for secret in self._hidden if not any(text.holds(secret) for text in texts)]

    def _has_seen(self, letters: str) -> bool:
        return any(letters in text.letters for text in self._seen)


def claims_verdict(reasoning: str) -> bool:
    return _CLAIMED_VERDICT.search(reasoning) is not None


def _search_terms(command: str) -> Iterator[str]:
    """A command's arguments and their alternatives, less what says nothing about the subject."""
    arguments = [command]
    with suppress(Refusal):
        stages = [stage.argv for stage in parse(command) if stage.argv[0] not in ("head", "tail")]
        arguments = [word for argv in stages for word in argv[1:] if word != CORPUS_NAME]
    for argument in arguments:
        if not re.fullmatch(r"-[a-zA-Z]{1,3}", argument):
            yield from _REGEX_CLASS.sub(" ", argument).split("|")


def _is_telling(word: str) -> bool:
    return len(word) >= _TELLING_LETTERS and word not in FUNCTION_WORDS


def _overlaps(word: str, secret: Text) -> bool:
    return any(word in part or word.startswith(part) for part in secret.words if _is_telling(part))


def _nearly_spells(term: str, secret: str) -> bool:
    # One digit makes another number, not a misspelling.
    if len(secret) < _TELLING_LETTERS or secret.isdigit():
        return False
    return SequenceMatcher(None, term, secret).ratio() >= _NEAR_SPELLING

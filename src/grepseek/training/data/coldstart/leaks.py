"""Whether a turn uses something that the agent could not know yet."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from difflib import SequenceMatcher

from grepseek.runs import Question
from grepseek.search import CORPUS_NAME, Refusal, parse
from grepseek.text import fold, is_function_word
from grepseek.training.data.coldstart.searches import ShownOutput
from grepseek.training.data.worded_text import WordedText, is_verdict

_CLAIMED_VERDICT = re.compile(r"\banswer(?: is|:| will be| must be| should be)\W+(yes|no)\b", re.I)
_CLAIM = re.compile(r"\b(?!This|That|There)(?:[A-Z]\S*|s?he) (?:is|was) an? ([\w-]+(?: [\w-]+)?)")
_REGEX_CLASS = re.compile(r"\\[bBsSwWdD]|\(\?[a-z]*[:)]")
_TELLING_LETTERS = 4
_NEAR_SPELLING = 0.8


def is_comparison(question: Question) -> bool:
    """Whether the answer is yes or no, or is one of the things that the question offers."""
    asked, golds = WordedText(question.question), question.golden_answers
    return is_verdict(golds[0]) or ("or" in asked.words and asked.first(map(WordedText, golds)) is not None)


class Knowledge:
    """What the question and the outputs have shown so far, and the secrets that they have not."""

    def __init__(self, question: str, secrets: Iterable[str] = (), read: Iterable[ShownOutput] = ()) -> None:
        self._seen: list[WordedText] = []
        # "No" is an everyday word, so a verdict leaks only by being claimed.
        self._hidden = [WordedText(secret) for secret in dict.fromkeys(secrets) if not is_verdict(secret)]
        self._learn([WordedText(question), *(line.whole for output in read for line in output.lines)])

    def read(self, output: ShownOutput) -> None:
        self._learn([line.whole for line in output.lines])

    def leak_in_reasoning(self, reasoning: str) -> str | None:
        """The secret that `reasoning` gives away, whole or by one of its names, if any."""
        folded, spelled = WordedText(fold(reasoning)), WordedText(reasoning)
        names = {word for at, word in enumerate(spelled.words) if spelled.is_name(at)}
        for secret in self._hidden:
            parts = (word for at, word in enumerate(secret.words) if word in names and secret.is_name(at))
            if folded.holds(secret) or any(_is_telling(word) and not self._has_seen(word) for word in parts):
                return secret.text
        return None

    def leak_in_command(self, command: str) -> str | None:
        """The secret that `command` gives away: whole, in part, misspelled or as a regex."""
        for argument in _search_terms(command):
            term = WordedText(fold(argument))
            unseen = [word for word in term.words if _is_telling(word) and not self._has_seen(word)]
            for secret in self._hidden:
                if term.holds(secret) or any(_overlaps(word, secret) for word in unseen):
                    return secret.text
                if not self._has_seen(term.letters) and _nearly_spells(term.letters, secret.letters):
                    return secret.text
        return None

    def has_read(self, phrase: WordedText) -> bool:
        return any(text.holds(phrase) for text in self._seen)

    def unread_in(self, reasoning: str) -> list[str]:
        """Its names and numbers that nothing has shown, whether or not anyone has listed them as secrets."""
        return [name for name in WordedText(reasoning).new_names(self._seen) if name.lower() != "corpus"]

    def unread_claim_in(self, reasoning: str) -> str | None:
        """What it says that someone or something is, if nothing has shown that."""
        return next((claim for claim in _CLAIM.findall(reasoning) if self.share_read(claim) < 1), None)

    def share_read(self, text: str) -> float:
        """Of its words that carry meaning."""
        stems = WordedText(text).stems
        return 1 - len(stems.difference(*(seen.stems for seen in self._seen))) / max(1, len(stems))

    def unread_in_command(self, command: str) -> list[str]:
        # A pattern's first word is not capitalised for starting a sentence.
        names = [name for term in _search_terms(command) for name in self.unread_in(f"a {_unescaped(term)}")]
        # A small number is more likely a count or a column.
        return [name for name in names if not name.isdigit() or len(name) >= _TELLING_LETTERS]

    def _learn(self, texts: list[WordedText]) -> None:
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


def _unescaped(term: str) -> str:
    return re.sub(r"\\u([0-9a-fA-F]{4})", lambda escape: chr(int(escape[1], 16)), term)


def _is_telling(word: str) -> bool:
    return len(word) >= _TELLING_LETTERS and not is_function_word(word)


def _overlaps(word: str, secret: WordedText) -> bool:
    return any(word in part or word.startswith(part) for part in secret.words if _is_telling(part))


def _nearly_spells(term: str, secret: str) -> bool:
    # One digit makes another number, not a misspelling.
    if len(secret) < _TELLING_LETTERS or secret.isdigit():
        return False
    return SequenceMatcher(None, term, secret).ratio() >= _NEAR_SPELLING

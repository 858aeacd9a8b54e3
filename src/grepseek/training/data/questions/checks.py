"""What code can tell about a made question, and the names of the reasons to drop one."""

import re
from collections import defaultdict
from collections.abc import Sequence
from difflib import SequenceMatcher
from threading import Lock

from grepseek.evaluation import token_f1
from grepseek.training.data.outcome import Dropped, DropReason
from grepseek.training.data.questions.source_text import Excerpt
from grepseek.training.data.worded_text import WordedText, is_verdict, overlap

_LONGEST_QUESTION, _LONGEST_ANSWER = 60, 10
_LONGEST_COPY = 6
_SAME_QUESTION = 0.8
_SAME_ANSWER = 0.6
_POINTS_AT_THE_TEXT = re.compile(
    r"\b(?:(?:the|this) (?:passage|text|excerpt|paragraph|document|example|section|following)|this|these"
    r"|mentioned|described|above|below)\b(?! [A-Z0-9])"
)
_NEGATIONS = frozenset("no not never non t cannot without".split())
_ASIDE = re.compile(r" \([^()]*\)$")
_ASKS_FOR_A_PLACE = re.compile(r"\b(?:where|city|town|village|capital|(?:birth)?place|locat\w+)\b", re.I)
_THOUSANDS = re.compile(r"(?<=\d),(?=\d{3}\b)")
_PLACE_AND_REGION = re.compile(r"([^,]+)(?:, (?!.*(?:&|\b(?:and|or)\b))[A-Z][a-z][^,\d]*){1,2}")
_PRONOUNS = frozenset("he she it they his her its their him them".split())


def check_question(question: str, evidence: Sequence[Excerpt]) -> None:
    """It must make sense, and lead to the first of the evidence, for someone who has read none of it."""
    asked = WordedText(question)
    if not 3 <= len(asked) <= _LONGEST_QUESTION or len(re.findall("[?？؟]", question)) != 1:
        raise Dropped(DropReason.NOT_A_QUESTION, "it is not one question")
    if pointer := _POINTS_AT_THE_TEXT.search(question):
        raise Dropped(DropReason.NEEDS_CONTEXT, f"it says {pointer[0]!r}")
    if not _names_its_subject(asked, evidence[0]):
        raise Dropped(DropReason.NEEDS_CONTEXT, "it does not say what it is about")
    if asked.stems <= evidence[0].subject.stems:
        raise Dropped(DropReason.NEEDS_CONTEXT, "it names a subject, but no fact about it")
    if invented := asked.new_names([excerpt.whole for excerpt in evidence]):
        raise Dropped(DropReason.UNGROUNDED, f"the evidence does not have {invented[0]!r}")
    for excerpt in evidence:
        run = SequenceMatcher(None, asked.words, excerpt.whole.words, autojunk=False).find_longest_match()
        # A name has no other wording.
        own = [at for at in range(run.a, run.a + run.size) if not asked.spelled(at, at + 1)[0].isupper()]
        if len(own) > _LONGEST_COPY and run.size > len(asked) / 2:
            raise Dropped(DropReason.COPIES_PASSAGE, f"it repeats {asked.spelled(run.a, run.a + run.size)!r}")


def checked_answer(answer: str, question: str, excerpt: Excerpt) -> str:
    """The answer, less any full stop, if it is short, in the excerpt, and not in the question."""
    given = WordedText(answer)
    if not given.stems or len(given) > _LONGEST_ANSWER:
        raise Dropped(DropReason.UNGROUNDED, f"{answer!r} is not a short answer from the evidence")
    if not any(_is_whole(excerpt.whole, *span) for span in excerpt.whole.find(given)):
        raise Dropped(DropReason.UNGROUNDED, f"the evidence does not have {answer!r}")
    if overlap(given, WordedText(question)) > 0.5:
        raise Dropped(DropReason.GIVES_ANSWER, f"it has the answer {answer!r}, or most of it")
    return answer if answer.count(".") > 1 else answer.removesuffix(".")


def is_same_answer(reading: str, answer: str, question: str) -> bool:
    """One may say a little more than the other, as "in 1874" does, or go on, as "Askby, Norway" does."""
    shorter, longer = sorted((WordedText(_THOUSANDS.sub("", each)) for each in (reading, answer)), key=len)
    # Where both go on, they must go on alike: there is more than one Springfield.
    forms = [longer.text] if wordings(shorter.text, question)[1:] else wordings(longer.text, question)
    return any(
        (fuller.holds(shorter) or shorter.holds(fuller))
        and token_f1(shorter.text, [fuller.text]) >= _SAME_ANSWER
        and not any(word.isdigit() or word in _NEGATIONS for word in {*fuller.words} ^ {*shorter.words})
        for fuller in map(WordedText, forms)
    )


def wordings(answer: str, question: str) -> list[str]:
    """The answer less an aside or the region after a place, and then the whole of it. A list stays whole."""
    head = _ASIDE.sub("", answer) if answer.count("(") == 1 else answer
    # Only the question tells "Askby, Troms, Norway" from "Python, Java, Ruby".
    if _ASKS_FOR_A_PLACE.search(question) and (place := _PLACE_AND_REGION.fullmatch(head)):
        head = place[1]
    return list(dict.fromkeys(each for each in (head, answer) if WordedText(each).stems or is_verdict(each)))


def _is_whole(text: WordedText, start: int, end: int) -> bool:
    """ "5 GB" is no answer from a passage that says "1.5 GB"."""
    return not any(
        0 < at < len(text)
        and text.gap(at) in (".", ",")
        and (text.words[at - 1][-1] + text.words[at][0]).isdigit()
        for at in (start, end)
    )


def _names_its_subject(asked: WordedText, excerpt: Excerpt) -> bool:
    names = [span for span in asked.names() if span != (0, 1)]
    before_any_name = asked.words[: names[0][0]] if names else []
    if _PRONOUNS.intersection(before_any_name) - {"it"}:
        return False
    if overlap(excerpt.subject, asked) > 0.5:
        return True
    # One capitalised word may be a mere surname or nationality, unless it is spelled like a product.
    spelled = (asked.spelled(*span) for span in names)
    if any(not name[1:].islower() and excerpt.whole.holds(WordedText(name)) for name in spelled):
        return True
    # Notes and manuals often name nothing, and then a question has to be specific in other ways.
    return not names and len(asked.stems & excerpt.whole.stems) >= 4 and not _PRONOUNS & set(asked.words)


class KeptQuestions:
    """The questions that have been kept. It is safe to use from many threads."""

    def __init__(self) -> None:
        self._with_stem: defaultdict[str, list[tuple[str, WordedText]]] = defaultdict(list)
        self._lock = Lock()

    def add(self, identifier: str, question: str) -> None:
        """Raises `Dropped` if another is nearly the same."""
        new = WordedText(question)
        with self._lock:
            # A near copy lacks few of the stems, so it has one of any handful, such as the rarest.
            rarest = sorted(new.stems, key=lambda stem: len(self._with_stem[stem]))
            for stem in rarest[: int(len(rarest) * (1 - _SAME_QUESTION)) + 2]:
                for other, old in self._with_stem[stem]:
                    likeness = len(new.stems & old.stems) / len(new.stems | old.stems)
                    if other != identifier and likeness >= _SAME_QUESTION:
                        raise Dropped(DropReason.DUPLICATE, f"it is much like {old.text!r}")
            for stem in new.stems:
                self._with_stem[stem].append((identifier, new))

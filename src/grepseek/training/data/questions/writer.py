"""Having the teacher write each kind of question, and then read the evidence afresh."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from random import Random
from typing import Any

from grepseek.training.data.lookups import PassageLookup
from grepseek.training.data.outcome import Dropped, DropReason, Trace
from grepseek.training.data.prompts import MaybeLine, OneLine, Shape
from grepseek.training.data.questions.checks import check_question, checked_answer, is_same_answer, wordings
from grepseek.training.data.questions.drawing import Draw, QuestionKind
from grepseek.training.data.questions.source_text import Excerpt
from grepseek.training.data.teacher import Teacher
from grepseek.training.data.worded_text import WordedText, is_verdict, overlap


class Written(Shape):
    question: OneLine
    answer: MaybeLine


class ReadingReply(Shape):
    answer: MaybeLine


class DescriptionReply(Shape):
    description: OneLine


class Invention(Shape):
    name: OneLine


@dataclass(frozen=True, slots=True)
class MadeQuestion:
    question: str
    answers: list[str]
    evidence: list[dict[str, Any]] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class QuestionWriter:
    teacher: Teacher
    lookup: PassageLookup
    draw: Draw
    trace: Trace

    def write(self) -> MadeQuestion:
        """Raises `Dropped`."""
        return {
            QuestionKind.SINGLE: self._single,
            QuestionKind.BRIDGE: self._bridge,
            QuestionKind.COMPARISON: self._comparison,
            QuestionKind.UNANSWERABLE: self._unanswerable,
        }[self.draw.kind]()

    def _single(self) -> MadeQuestion:
        (excerpt,) = self.draw.excerpts
        question, answer = self._ask_about(excerpt, excerpt.subject.text)
        reading = self._confirm(question, answer, [excerpt])
        answers = _golds(question, [answer, reading], excerpt)
        return MadeQuestion(question, answers, [excerpt.as_evidence(answers[0])])

    def _bridge(self) -> MadeQuestion:
        """A question about the second excerpt, with its subject described as the first has it."""
        (first, second), name = self.draw.excerpts, self.draw.bridge
        last_hop, answer = self._ask_about(second, name)
        _replaced(last_hop, name, "")  # It fails now, and not after another request.
        if overlap(WordedText(answer), first.whole) == 1:
            raise Dropped(DropReason.ONE_PASSAGE_SUFFICES, f"the first passage has {answer!r} too")
        # A teacher that is not shown the name cannot give it away.
        fields = {"passage": first.shown.replace(name, "X"), "subject": first.subject.text}
        reply = self.teacher.ask("describe", DescriptionReply, self.trace, **fields)
        description = reply.description.rstrip(".")
        if "X" in description.split():
            raise Dropped(DropReason.NEEDS_CONTEXT, f"{description!r} describes nothing")
        question = _replaced(last_hop, name, re.sub("^(The|An?) ", lambda word: word[0].lower(), description))
        if overlap(WordedText(name), WordedText(question)) >= 0.5:
            raise Dropped(DropReason.GIVES_BRIDGE, f"it has {name!r}, or much of it")
        check_question(question, [first, second])
        checked_answer(answer, question, second)
        self._confirm(f"Who or what is {description}?", name, [first])
        answers = _golds(question, [answer, self._confirm(question, answer, [first, second])], second)
        return MadeQuestion(question, answers, [first.as_evidence(name), second.as_evidence(answers[0])])

    def _comparison(self) -> MadeQuestion:
        """One question is put to both excerpts, and the teacher then weighs the two answers."""
        excerpts = first, second = self.draw.excerpts
        subjects = [excerpt.subject.text for excerpt in excerpts]
        about_first, fact = self._ask_about(first, subjects[0])
        about_second = _replaced(about_first, *subjects)
        facts = [fact, checked_answer(self._read(about_second, [second]), about_second, second)]
        pairs = list(zip((about_first, about_second), facts, strict=True))
        written = self.teacher.ask("compare", Written, self.trace, facts=pairs)
        question, asked = written.question, WordedText(written.question)
        if not all(asked.holds(excerpt.subject) for excerpt in excerpts):
            raise Dropped(DropReason.NEEDS_CONTEXT, "it does not name both subjects")
        check_question(question, excerpts)
        if any(asked.holds(WordedText(fact)) for fact in facts):
            raise Dropped(DropReason.GIVES_BRIDGE, "it has one of the facts that are to be compared")
        choices = subjects if "or" in asked.words else []
        answers = [name for name in choices if is_same_answer(written.answer, name, written.question)]
        answers += [WordedText(written.answer).letters] if is_verdict(written.answer) and not choices else []
        if len(answers) != 1:
            raise Dropped(DropReason.UNGROUNDED, f"{written.answer!r} is neither a subject nor yes or no")
        # With two answers to choose from, one reading would agree half of the time by chance.
        for order in (excerpts, excerpts[::-1]):
            self._confirm(question, answers[0], order)
        return MadeQuestion(
            question, answers, [each.as_evidence(f) for each, f in zip(excerpts, facts, strict=True)]
        )

    def _unanswerable(self) -> MadeQuestion:
        """A sound question, about a name that a search shows to be nowhere in the corpus."""
        (excerpt,) = self.draw.excerpts
        subject = excerpt.subject.text
        question, _ = self._ask_about(excerpt, subject)
        _replaced(question, subject, "")
        name = self.teacher.ask("invent", Invention, self.trace, name=subject).name
        # A new order of known words, or a known name with a word added, may still mean something real.
        words = [word for word in re.findall(r"[^\W\d_]{4,}", name) if not self.lookup.mentions(word)]
        if not words or WordedText(name).holds(excerpt.subject):
            raise Dropped(DropReason.ANSWERABLE, f"the corpus may know {name!r}")
        return MadeQuestion(_replaced(question, subject, name), [])

    def _ask_about(self, excerpt: Excerpt, subject: str) -> tuple[str, str]:
        opening = Random(self.draw.id).choice(excerpt.openings() or ["What"])
        fields = {"passage": excerpt.shown, "opening": opening, "subject": subject or "this"}
        written = self.teacher.ask("write", Written, self.trace, **fields)
        check_question(written.question, [excerpt])
        return written.question, checked_answer(written.answer, written.question, excerpt)

    def _read(self, question: str, evidence: Sequence[Excerpt]) -> str:
        passages = "\n".join(excerpt.shown for excerpt in evidence)
        return self.teacher.ask("read", ReadingReply, self.trace, passage=passages, question=question).answer

    def _confirm(self, question: str, answer: str, evidence: Sequence[Excerpt]) -> str:
        reading = self._read(question, evidence)
        if not is_same_answer(reading, answer, question):
            raise Dropped(DropReason.READING_DIFFERS, f"a fresh reading gave {reading!r}, not {answer!r}")
        return reading


def _replaced(question: str, name: str, other: str) -> str:
    """The question with `other` in place of a name and any article before it."""
    pattern = rf"(?:\bthe )?(?:(?<=\s)[\"'])?(?<!\w){re.escape(name)}(?!\w)(?:[\"'](?=[\s?]))?"
    changed, count = re.subn(pattern, lambda _: other, question, flags=re.I)
    if not count:
        raise Dropped(DropReason.NEEDS_CONTEXT, f"it does not name {name!r}")
    return changed


def _golds(question: str, answers: list[str], excerpt: Excerpt) -> list[str]:
    """Every wording that would do as an answer. The shortest comes first, and is the one that is taught."""
    grounded = {}
    for wording in (each for answer in answers for each in wordings(answer, question)):
        with suppress(Dropped):
            grounded[wording] = checked_answer(wording, question, excerpt)
    # "New York" is no wording of "New York Times", but "1874" is one of "in 1874".
    fullest = max(grounded, key=lambda wording: len(WordedText(wording).stems))
    meanings = [WordedText(wording).stems for wording in wordings(fullest, question)]
    golds = {gold for gold in grounded.values() if WordedText(gold).stems in meanings}
    return sorted(golds, key=lambda gold: (len(gold), gold))

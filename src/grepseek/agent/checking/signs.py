"""What speaks for and against each candidate, as numbers. The confidence is fitted to just these."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

from grepseek.agent.checking.proposal import Proposal
from grepseek.agent.checking.question import AskedQuestion
from grepseek.agent.checking.reading import Reading, Span, has_words, likeness, title_words, words_of
from grepseek.text import fold, is_function_word

Signs = dict[str, float]

_COMPARED = ("logit", "relevance", "passage_relevance", "words_in_passage", "words_in_context")
_BEFORE, _JUST_BEFORE, _AFTER = 60, 20, 30
"""Characters."""


@dataclass(frozen=True)
class Contest:
    """The candidates for one answer. `relevance` is the reranker's score of a text for the question."""

    question: AskedQuestion
    readings: Sequence[Reading]
    spans: Sequence[Span]
    proposal: Proposal
    relevance: Callable[[str], float]

    def signs(self) -> list[Signs]:
        """For each of `spans`."""
        kinds = (
            self._of_the_reader,
            self._of_the_model,
            self._of_its_place,
            self._of_links,
            self._of_its_form,
        )
        rows = [{name: value for kind in kinds for name, value in kind(span).items()} for span in self.spans]
        for name in _COMPARED:
            best = max((row[name] for row in rows), default=0)
            for row in rows:
                row[f"{name}_behind"] = best - row[name]
        return [row | self._of_the_question for row in rows]

    def _of_the_reader(self, span: Span) -> Signs:
        here = [other for other in self.spans if other.reading is span.reading]
        elsewhere = [other for other in self.spans if other.reading is not span.reading]

        def backing(others: list[Span]) -> float:
            return sum(other.chance * likeness(span.words, other.words) for other in others)

        def rival(others: list[Span]) -> float:
            return max((other.chance for other in others if other.differs_from(span)), default=0)

        return {
            "logit": span.logit,
            "chance": span.chance,
            "best_in_passage": max(other.logit for other in here),
            "chance_of_its_like": backing(here),
            "chance_elsewhere": backing(elsewhere),
            "rival_here": rival(here),
            "rival_above": rival([other for other in elsewhere if other.reading.rank < span.reading.rank]),
            "rival_below": rival([other for other in elsewhere if other.reading.rank > span.reading.rank]),
        }

    def _of_the_model(self, span: Span) -> Signs:
        proposed = words_of(self.proposal.words)
        return {
            "agreement": likeness(span.words, proposed),
            "has_proposal": any(has_words(reading.text, proposed) for reading in self.readings),
            "searched_on": self.proposal.searches > 1,
        }

    def _of_its_place(self, span: Span) -> Signs:
        question, reading, has = self.question, span.reading, self._words_in[span.reading]
        near = reading.text[max(0, span.start - _BEFORE) : span.end + _AFTER]
        return {
            "rank": reading.rank,
            "relevance": self.relevance(span.in_context),
            "passage_relevance": self.relevance(reading.labelled),
            "words_in_passage": self._share(has),
            "words_in_context": self._share(question.words_in(span.in_context)),
            "words_near": self._share(question.words_in(near)),
            "words_before": bool(
                question.words_in(reading.text[max(0, span.start - _JUST_BEFORE) : span.start])
            ),
            "words_in_title": self._share(question.words_in(reading.passage.title)),
            "title_in_question": has_words(question.text, title_words(reading.passage)),
            "words_missing": len(question.words - has),
            "words_only_elsewhere": len(self._words_anywhere - has),
            "names_missing": len(question.names - has),
            "is_in_first_sentence": span.sentence.start <= reading.text_start,
            "is_document": bool(reading.passage.file),
        }

    def _of_links(self, span: Span) -> Signs:
        """In a question of two hops, the name that links the passages is easily taken for the answer."""
        reading, has = span.reading, self._words_in[span.reading]
        others = [other for other in self.readings if other is not reading]
        naming = [other for other in others if _names(other, reading)]
        named = [other for other in others if _names(reading, other)]
        together = [has | self._words_in[other] for other in (*naming, *named)]
        return {
            "words_with_a_link": max(map(self._share, [has, *together])),
            "words_of_its_own": self._share(has.difference(*(self._words_in[other] for other in others))),
            "is_led_to": any(other.rank < reading.rank for other in naming),
            "leads_on": bool(named),
            "like_a_title": max(
                (likeness(span.words, title_words(each.passage)) for each in others), default=0
            ),
            "is_title": span.words == title_words(reading.passage),
            "passages_holding": sum(has_words(other.text, span.words) for other in others),
        }

    def _of_its_form(self, span: Span) -> Signs:
        question, text = self.question, span.reading.text
        is_met = question.is_met_by(span.text, span.figures())
        repeated = sum(word in words_of(question.text) for word in span.words) / len(span.words)
        before, after = text[max(0, span.start - _JUST_BEFORE) : span.start], text[span.end : span.end + 2]
        return {
            "fits": 0 if is_met is None else 1 if is_met else -1,
            "repeats_question": 0 if question.is_a_choice or question.is_yes_or_no else repeated,
            "is_an_option": repeated if question.is_a_choice else 0,
            "figures": len(list(span.figures())),
            "figures_beside": len(list(span.sentence.figures())) - len(list(span.figures())),
            "length": len(span.words),
            "has_digit": any(map(str.isdigit, span.text)),
            "is_a_list": bool(re.search(", | and ", span.text)),
            "opens_with_function_word": is_function_word(fold(span.text.split()[0])),
            "is_capitalised": span.text[0].isupper(),
            "is_cut_from_a_name": bool(re.search(r"[A-Z]\w* $", before) or re.match(" [A-Z]", after)),
        }

    @cached_property
    def _of_the_question(self) -> Signs:
        question = self.question
        return {
            "words_anywhere": self._share(self._words_anywhere),
            "names_nowhere": len(question.names - self._words_anywhere),
            "names_in_question": len(question.names),
            "question_words": len(question.words),
            "question_length": math.log1p(len(question.text.split())),
            "is_a_choice": question.is_a_choice,
            "is_yes_or_no": question.is_yes_or_no,
            **{
                f"wants_{kind}": question.kind == kind
                for kind in ("date", "person", "place", "amount", "reason")
            },
        }

    @cached_property
    def _words_in(self) -> dict[Reading, set[int]]:
        return {reading: self.question.words_in(reading.labelled) for reading in self.readings}

    @cached_property
    def _words_anywhere(self) -> set[int]:
        return set[int]().union(*self._words_in.values())

    def _share(self, words: set[int]) -> float:
        return len(words) / max(1, len(self.question.words))


def _names(one: Reading, other: Reading) -> bool:
    title = title_words(other.passage)
    return title != title_words(one.passage) and has_words(one.text, title)

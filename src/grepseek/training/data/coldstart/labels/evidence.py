"""Finding the passages that a trajectory has to show. These look-ups use the labels, and are never stored."""

import html
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

from grepseek.runs import Question
from grepseek.search import OpenCorpus
from grepseek.text import is_function_word, without_qualifier
from grepseek.training.data.coldstart.labels.metadata import Labels, Quotation
from grepseek.training.data.coldstart.searches import ShownLine
from grepseek.training.data.lookups import PhraseSearch, stored_spellings
from grepseek.training.data.outcome import Dropped, DropReason
from grepseek.training.data.worded_text import WordedText, is_verdict, overlap

_ARTICLE_PASSAGES = 300
_GOLD_PASSAGES = 20
_MIN_RELEVANCE = 0.65
_STRAIGHT_QUOTES = str.maketrans("‘’“”", "''\"\"")
_YEAR = re.compile(r"\b\d{4}\b")


@dataclass(frozen=True, eq=False)
class Hop:
    """A passage to surface, and what must be legible in it."""

    passage: ShownLine
    fact: WordedText | None = None
    relation: str = ""
    """What `fact` is to the passage's subject, such as "director", where the labels say."""
    bridge: str = ""
    """The labels' name for `fact`, unless it is the answer."""

    def shown_in(self, lines: Sequence[ShownLine]) -> ShownLine | None:
        for line in lines:
            if line.title != self.passage.title:
                continue
            same = line.body.letters[:40] in self.passage.body.letters
            if same and (self.fact is None or line.whole.holds(self.fact)):
                return line
        return None

    def out_of_reach(self) -> Dropped:
        detail = f"no search made of known words shows the passage {self.passage.title!r}"
        return Dropped(DropReason.NO_COMMAND, detail)


FoundHops = dict[Hop, ShownLine]
"""The hops that searches have settled, in order, each with its line as it was shown."""


def find_hops(question: Question, labels: Labels, searcher: OpenCorpus) -> list[Hop]:
    asked, golds = WordedText(question.question), [WordedText(gold) for gold in question.golden_answers]
    if labels.quotations:
        return [_hop_of_quotation(each, golds, searcher) for each in labels.quotations]
    titles = labels.titles or [step.subject for step in labels.steps if step.subject]
    articles = {title: _article(title, searcher) for title in titles}
    if labels.steps and any(articles.values()):
        return _hops_of_steps(labels, articles, golds)
    if labels.compares:
        if missing := [title for title, passages in articles.items() if not passages]:
            raise Dropped(DropReason.NO_EVIDENCE, f"the corpus has no passage titled {missing[0]!r}")
        if not articles:
            raise Dropped(DropReason.NO_EVIDENCE, "a comparison needs supporting titles or a decomposition")
    if not (present := [passages for passages in articles.values() if passages]):
        return [_hop_of_gold(asked, golds, searcher)]
    subjects = [passages[0].subject for passages in present]
    hops = [_hop_of_title(passages, asked, golds, subjects, labels) for passages in present]
    if not labels.compares and not any(hop.passage.whole.first(golds) for hop in hops):
        raise Dropped(DropReason.NO_EVIDENCE, "no supporting passage holds a gold answer")
    return hops


def _hop_of_quotation(quotation: Quotation, golds: list[WordedText], searcher: OpenCorpus) -> Hop:
    """By its id, or else by its words, since a document's passages are numbered anew when it changes."""
    text, fact = WordedText(quotation.text), WordedText(quotation.fact)
    words = sorted(
        {word for word in re.findall(r"\w+", text.text) if word.isascii()}, key=lambda w: (-len(w), w)
    )
    by_id = [PhraseSearch(f'"{each}"') for each in stored_spellings(quotation.id) if each]
    by_words = [
        PhraseSearch(each, tuple(words[1:4])) for each in words[:1] or stored_spellings(text.text[:8])
    ]
    for query in by_id + by_words:
        for line in _lines(query, searcher, _ARTICLE_PASSAGES):
            if line.body.holds(text) and quotation.title in ("", line.title):
                return Hop(line, fact, bridge="" if fact.first(golds) else fact.text)
    raise Dropped(DropReason.NO_EVIDENCE, f"no passage says {quotation.text[:60]!r}")


def _hops_of_steps(
    labels: Labels, articles: dict[str, list[ShownLine]], golds: list[WordedText]
) -> list[Hop]:
    hops = []
    for number, step in enumerate(labels.steps):
        gives_answer = number == len(labels.steps) - 1 and not labels.compares
        forms = golds if gives_answer else _forms(step.answer, list(articles))
        aligned = list(articles)[number] if len(articles) == len(labels.steps) else None
        asked = WordedText(step.question)
        if aligned is not None and not articles[aligned]:
            raise Dropped(DropReason.NO_EVIDENCE, f"the corpus has no passage titled {aligned!r}")
        fitting = [
            (2 * overlap(line.subject, asked) + overlap(asked, line.whole) + (title == aligned), line, span)
            for title, passages in articles.items()
            for line in passages
            if (span := line.whole.first(forms) or _adjective(line.whole, step.answer, gives_answer))
        ]
        fit, line, span = max(fitting, key=lambda each: each[0], default=(0, None, None))
        # The other film's passage may name the same country, and says nothing about this one.
        about_subject = line is not None and overlap(line.subject, WordedText(step.subject)) > 0.5
        is_of_another = labels.compares and step.subject and not about_subject
        if line is None or span is None or not fit or is_of_another:
            raise Dropped(DropReason.NO_EVIDENCE, f"no supporting passage answers {step.question!r}")
        fact = WordedText(line.whole.spelled(*span))
        named = about_subject and fact.letters != line.subject.letters
        hops.append(Hop(line, fact, step.relation if named else "", "" if gives_answer else step.answer))
    return hops


def _forms(answer: str, titles: Sequence[str]) -> list[WordedText]:
    """A step's answer as a passage may give it: itself, its article's title, or a date's other order."""
    name = WordedText(answer)
    subjects = (WordedText(without_qualifier(title)) for title in titles)
    forms = [name, *(each for each in subjects if overlap(each, name) > 0.5 and overlap(name, each) > 0.5)]
    if len(name) == 3 and _YEAR.fullmatch(name.words[2]):
        forms += [WordedText(" ".join(name.words[at] for at in (1, 0, 2))), WordedText(name.words[2])]
    if not _YEAR.search(answer):
        forms.append(WordedText(without_qualifier(answer).partition(", ")[0]))
    return forms


def _adjective(passage: WordedText, answer: str, gives_answer: bool) -> tuple[int, int] | None:
    """Where a passage says "Iranian" for "Iran"."""
    name = WordedText(answer)
    if gives_answer or len(name) != 1 or len(name.letters) < 4 or not name.letters.isalpha():
        return None
    forms = [WordedText(name.letters + ending) for ending in ("n", "an", "ian", "ese", "i")]
    return passage.first(forms)


def _hop_of_title(
    passages: list[ShownLine],
    asked: WordedText,
    golds: list[WordedText],
    subjects: list[WordedText],
    labels: Labels,
) -> Hop:
    others = [subject for subject in subjects if subject.letters != passages[0].subject.letters]
    # A comparison's gold is in the question, or is a verdict, so holding it marks no passage out.
    wanted = [] if labels.compares and (asked.first(golds) or is_verdict(golds[0].text)) else golds

    def fit(line: ShownLine) -> float:
        return 4 * bool(line.whole.first(wanted)) + bool(line.body.first(others)) + overlap(asked, line.whole)

    line = max(passages, key=fit)
    span = line.whole.first(wanted)
    return Hop(line, WordedText(line.whole.spelled(*span)) if span else None)


def _hop_of_gold(asked: WordedText, golds: list[WordedText], searcher: OpenCorpus) -> Hop:
    """With no labels, the evidence is a passage that has the gold and most of the question's words."""
    words = [word for word in dict.fromkeys(asked.words) if not is_function_word(word) and word.isascii()]
    keywords = sorted(words, key=len, reverse=True)[:4]
    narrowings = [(), *((word,) for word in keywords), tuple(keywords[:2])]
    for gold in golds[:5]:
        found: dict[str, ShownLine] = {}
        for filters in narrowings:
            lines = look_up(gold.text.strip("\"'. "), searcher, _GOLD_PASSAGES, filters)
            found |= {line.raw: line for line in lines if line.whole.holds(gold)}
            if not filters and len(lines) < _GOLD_PASSAGES:
                break
        best = max(found.values(), key=lambda line: _relevance(asked, line), default=None)
        if best is not None and _relevance(asked, best) >= _MIN_RELEVANCE:
            return Hop(best, gold)
    raise Dropped(
        DropReason.NO_EVIDENCE, "no passage has both a gold answer and most of the question's words"
    )


def _relevance(asked: WordedText, line: ShownLine) -> float:
    return overlap(asked, line.whole) + 0.25 * (overlap(line.subject, asked) == 1)


def _article(title: str, searcher: OpenCorpus) -> list[ShownLine]:
    """The passages with this title, as it is given or else as Wikipedia would write it."""
    tidied = unicodedata.normalize("NFC", html.unescape(title)).translate(_STRAIGHT_QUOTES)
    for name in dict.fromkeys((title, tidied)):
        # wiki-18 puts a title in quotes and doubles those inside it, unless it is one word.
        for heading in dict.fromkeys(('"' + name.replace('"', '""') + '"', name, f'"{name}"')):
            for spelling in stored_spellings(f"{heading}\n"):
                lines = _lines(PhraseSearch(f'"{spelling}'), searcher, _ARTICLE_PASSAGES)
                if passages := [line for line in lines if line.title == name]:
                    return passages
    return []


def look_up(text: str, searcher: OpenCorpus, head: int, filters: tuple[str, ...]) -> list[ShownLine]:
    queries = [
        PhraseSearch(spelling, filters, ignore_case=True) for spelling in stored_spellings(text) if spelling
    ]
    return [line for query in queries for line in _lines(query, searcher, head)]


def _lines(query: PhraseSearch, searcher: OpenCorpus, head: int) -> list[ShownLine]:
    stdout = searcher.run(query.command(head)).stdout.decode(errors="replace")
    return [ShownLine(raw) for raw in stdout.split("\n") if raw]

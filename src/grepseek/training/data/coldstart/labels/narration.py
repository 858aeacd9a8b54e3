"""One line of reasoning a turn, from templates: what the last output showed, then what to do about it."""

from collections.abc import Iterable, Sequence
from itertools import takewhile
from random import Random

from grepseek.training.data.coldstart.labels.candidates import PhraseKind
from grepseek.training.data.coldstart.labels.chain import ChainStep
from grepseek.training.data.coldstart.labels.evidence import Hop
from grepseek.training.data.coldstart.labels.quoting import excerpt_about, excerpt_around
from grepseek.training.data.worded_text import WordedText, overlap

_OPEN = ("I'll search for {target}.", "I'll start with {target}.", "Let me look up {target}.")
_OPEN_COMPARISON = ("I'll check each in turn, starting with {target}.", "I need both, so first {target}.")
_GO_ON = ("Now I'll look up {target}.", "Next I'll search for {target}.", "Next, let me check {target}.")
_NEED = ("I need the {relation} of {name}{narrowed}.", "Let me find the {relation} of {name}{narrowed}.")
_NEED_NEXT = ("Now I need the {relation} of {name}{narrowed}.", "Next, the {relation} of {name}{narrowed}.")
_NARROWED = (", filtering on {words}", ", in lines that mention {words}", ", narrowed by {words}")
_PLAIN_PART = "Its special characters may be stored as escapes, so I'll use the plain part."
_FACT = ("The {relation} of {title} is {fact}.", "I see that the {relation} of {title} is {fact}.")
_QUOTE = (
    'The passage on {title} says "{words}".',
    'Under {title} I read "{words}".',
    'The {title} entry says "{words}".',
)
_QUOTE_UNTITLED = ('One line says "{words}".', 'I read "{words}".')
_TITLE = ("There is a passage on {title}.", "That brings up {title}.")
_EMPTY = ("Nothing came back", "That found nothing", "The search was empty")
_ANSWER = ("So the answer is {answer}.", "The answer is {answer}.", "That gives the answer: {answer}.")
_VERDICT = ("So the answer is {answer}.", "Taken together, the answer is {answer}.")


class Narrator:
    def __init__(self, question: str, links: Sequence[ChainStep], random: Random, *, compares: bool) -> None:
        self._asked = WordedText(question)
        self._links = links
        self._found = {hop: line for link in links for hop, line in link.found.items()}
        self._random = random
        self._compares = compares

    def before(self, number: int) -> str:
        """The reasoning that leads to the search at this position of the chain."""
        link = self._links[number]
        if number == 0:
            return self._plan(link, _NEED, _OPEN_COMPARISON if self._compares else _OPEN)
        last = self._links[number - 1]
        if not last.found:
            return f"{self._say(_EMPTY)}, so {_remedy(last, link)}."
        lead = [WordedText(link.anchor.text)] if link.anchor.source is not self._asked else []
        findings = [self._finding(hop, lead) for hop in last.found]
        return " ".join([*dict.fromkeys(findings), self._plan(link, _NEED_NEXT, _GO_ON)])

    def conclusion(self, answer: str) -> str:
        if self._compares:
            findings = [self._finding(hop, []) for hop in self._found if not _leads_on(hop, self._found)]
        else:
            given = WordedText(answer)
            findings = [self._finding(hop, [given]) for hop in self._links[-1].found]
            # The last search may only have confirmed what an earlier one showed.
            if not WordedText(" ".join(findings)).holds(given):
                earlier = [hop for hop, line in self._found.items() if line.whole.holds(given)]
                findings += [self._finding(hop, [given]) for hop in earlier[-1:]]
        ending = self._say(_VERDICT if self._compares else _ANSWER, answer=answer.removesuffix("."))
        return " ".join([*dict.fromkeys(findings), ending])

    def _plan(self, link: ChainStep, with_relation: Sequence[str], without: Sequence[str]) -> str:
        query, anchor = link.query, link.anchor
        words = " and ".join(f'"{word}"' for word in query.filters)
        narrowed = self._say(_NARROWED, words=words) if words else ""
        escaped = _avoids_escapes(link)
        phrase = anchor.text if escaped else query.phrase
        is_name = phrase == anchor.text and anchor.kind is not PhraseKind.WORDS and not phrase.islower()
        if link.hop.relation and is_name and anchor.kind is PhraseKind.SUBJECT:
            plan = self._say(with_relation, relation=link.hop.relation, name=phrase, narrowed=narrowed)
        else:
            plan = self._say(without, target=(phrase if is_name else f'"{phrase}"') + narrowed)
        return f"{plan} {_PLAIN_PART}" if escaped else plan

    def _finding(self, hop: Hop, focus: list[WordedText]) -> str:
        """What a passage showed: its fact, or else the words around `focus` or a later hop's subject."""
        line = self._found[hop]
        namesakes = {
            each.title for each in self._found.values() if each.subject.letters == line.subject.letters
        }
        title = line.title if len(namesakes) > 1 else line.subject.text
        if hop.relation and hop.fact:
            return self._say(_FACT, relation=hop.relation, title=title, fact=hop.fact.text)
        fact = [hop.fact] if hop.fact else []
        later = [] if self._compares else list(self._found.values())[list(self._found).index(hop) + 1 :]
        phrases = (fact + focus if hop.bridge else focus + fact) + [each.subject for each in later]
        # The words around the subject's own name say little.
        others = [phrase for phrase in phrases if phrase.letters != line.subject.letters]
        words = next(filter(None, (excerpt_around(line, phrase, self._asked) for phrase in others)), None)
        words = words or excerpt_about(line, self._asked, self._settled_before(hop))
        if words is None:
            return self._say(_TITLE, title=title or "it")
        return self._say(_QUOTE if title else _QUOTE_UNTITLED, title=title, words=words)

    def _settled_before(self, hop: Hop) -> frozenset[str]:
        """The question's words that earlier passages of a chain have accounted for."""
        earlier = [] if self._compares else takewhile(lambda each: each is not hop, self._found)
        return frozenset(stem for each in earlier for stem in self._found[each].whole.stems)

    def _say(self, templates: Sequence[str], **fields: str) -> str:
        return self._random.choice(templates).format(**fields)


def _leads_on(hop: Hop, hops: Iterable[Hop]) -> bool:
    """Whether a hop only names another's subject, as a film names its director."""
    fact = hop.fact
    return fact is not None and any(
        each is not hop and overlap(each.passage.subject, fact) > 0.5 for each in hops
    )


def _avoids_escapes(link: ChainStep) -> bool:
    return link.query.phrase.isascii() and not link.anchor.text.isascii()


def _remedy(failed: ChainStep, link: ChainStep) -> str:
    before, after = failed.query, link.query
    if before.phrase == after.phrase and (
        dropped := [word for word in before.filters if word not in after.filters]
    ):
        return "I'll drop " + " and ".join(f'"{word}"' for word in dropped)
    if before.ignore_case != after.ignore_case:
        return "I'll ignore case"
    if before.phrase == link.anchor.text and _avoids_escapes(link):
        return f'I\'ll use the plain part, "{after.phrase}", in case the rest is stored as escapes'
    return f'I\'ll shorten the phrase to "{after.phrase}"'

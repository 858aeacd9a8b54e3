"""One line of reasoning a turn, from templates: what the last output showed, then what to do about it."""

from collections.abc import Sequence
from random import Random

from grepseek.training.coldstart.environment import Line
from grepseek.training.coldstart.labels.candidates import Kind
from grepseek.training.coldstart.labels.chain import Link
from grepseek.training.coldstart.labels.evidence import Hop
from grepseek.training.coldstart.labels.excerpts import excerpt_about, excerpt_around
from grepseek.training.coldstart.text import Text

_OPEN = ("I'll search for {target}.", "I'll start with {target}.", "Let me look up {target}.")
_OPEN_COMPARISON = ("I'll check each in turn, starting with {target}.", "I need both, so first {target}.")
_GO_ON = ("Now I'll look up {target}.", "Next I'll search for {target}.", "Let me check {target} next.")
_NEED = ("I need the {relation} of {name}{narrowed}.", "Let me find the {relation} of {name}{narrowed}.")
_NEED_NEXT = ("Now I need the {relation} of {name}{narrowed}.", "Next, the {relation} of {name}{narrowed}.")
_NARROWED = (", filtering on {words}", ", in lines that mention {words}", ", narrowed by {words}")
_PLAIN_PART = " The file may store some of its characters as escapes, so I'll use the plain part."
_FACT = ("The {relation} of {title} is {fact}.", "For {title}, the {relation} is {fact}.")
_QUOTE = (
    'The passage on {title} says "{words}".',
    'Under {title} I read "{words}".',
    'The {title} entry says "{words}".',
)
_QUOTE_UNTITLED = ('One line says "{words}".', 'I read "{words}".')
_TITLE = ("There is a passage on {title}.", "That brings up {title}.")
_EMPTY = ("Nothing came back", "That found nothing", "The search was empty")
_ANSWER = ("So the answer is {answer}.", "The answer is {answer}.", "That makes it {answer}.")
_VERDICT = ("So the answer is {answer}.", "Taken together, the answer is {answer}.")


class Narrator:
    def __init__(self, question: str, links: Sequence[Link], random: Random, *, compares: bool) -> None:
        self._asked = Text(question)
        self._links = links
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
        lead = Text(link.anchor.text) if link.anchor.source is not self._asked else None
        findings = [self._finding(hop, line, lead) for hop, line in last.found.items()]
        return " ".join([*dict.fromkeys(findings), self._plan(link, _NEED_NEXT, _GO_ON)])

    def conclusion(self, answer: str) -> str:
        found = {hop: line for link in self._links for hop, line in link.found.items()}
        # A comparison recalls what it compares, which is what no later search was built on.
        followed = [link.anchor.source for link in self._links]
        compared = [hop for hop, line in found.items() if line.whole not in followed]
        hops = compared if self._compares else list(self._links[-1].found)
        focus = None if self._compares else Text(answer)
        findings = [self._finding(hop, found[hop], focus) for hop in hops]
        ending = self._say(_VERDICT if self._compares else _ANSWER, answer=answer.removesuffix("."))
        return " ".join([*dict.fromkeys(findings), ending])

    def _plan(self, link: Link, with_relation: Sequence[str], without: Sequence[str]) -> str:
        query, anchor = link.query, link.anchor
        words = " and ".join(f'"{word}"' for word in query.filters)
        narrowed = self._say(_NARROWED, words=words) if words else ""
        shortened = len(query.phrase) < len(anchor.text)
        phrase = anchor.text if shortened else query.phrase
        is_name = phrase == anchor.text and anchor.kind is not Kind.WORDS and not phrase.islower()
        if link.hop.relation and is_name and anchor.kind is Kind.SUBJECT:
            plan = self._say(with_relation, relation=link.hop.relation, name=phrase, narrowed=narrowed)
        else:
            plan = self._say(without, target=(phrase if is_name else f'"{phrase}"') + narrowed)
        return plan + _PLAIN_PART * shortened

    def _finding(self, hop: Hop, line: Line, focus: Text | None) -> str:
        title = line.subject.text
        if hop.relation and hop.fact:
            return self._say(_FACT, relation=hop.relation, title=title, fact=hop.fact.text)
        # A choice between names is not settled by the words around one of them.
        phrases = [hop.fact, focus] if hop.bridge else [focus, hop.fact]
        excerpts = (excerpt_around(line, phrase, self._asked) for phrase in phrases if phrase)
        own_name = focus is not None and focus.letters == line.subject.letters
        words = (None if own_name else next(filter(None, excerpts), None)) or excerpt_about(line, self._asked)
        if words is None:
            return self._say(_TITLE, title=title or "it")
        return self._say(_QUOTE if title else _QUOTE_UNTITLED, title=title, words=words)

    def _say(self, templates: Sequence[str], **fields: str) -> str:
        return self._random.choice(templates).format(**fields)


def _remedy(failed: Link, link: Link) -> str:
    before, after = failed.query, link.query
    if dropped := [word for word in before.filters if word not in after.filters]:
        return "I'll drop " + " and ".join(f'"{word}"' for word in dropped)
    if before.ignore_case != after.ignore_case:
        return "I'll ignore case"
    if before.phrase == link.anchor.text:
        return f'I\'ll use the plain part, "{after.phrase}", in case the rest is stored as escapes'
    return f'I\'ll shorten the phrase to "{after.phrase}"'

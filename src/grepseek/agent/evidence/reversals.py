"""Whether a claim turns round what a passage says, by a negation or by a word such as "before" for "after".

Only English is read, and only a clause that shares nearly all of the claim's words, since a wrong alarm
would have a model change an answer that was right.
"""

import re
from functools import lru_cache

from grepseek.agent.evidence.clauses import Clause, content_words, words_in
from grepseek.agent.evidence.grounds import Grounds
from grepseek.text import fold

_NEGATION = re.compile(
    r"\b(?:not(?! only)|no(?!\.? ?\d)|never|cannot|\w+n[' ]t|neither|nor|none|nobody|nothing|prohibit\w*"
    r"|forbid\w*|ban(?:s|ned)?|exclu(?:de[sd]?|ding)|reject\w*|refus\w+|denied)\b"
)
_ANY_NEGATION = re.compile(
    rf"{_NEGATION.pattern}|\b(?:without|nicht|kein\w*|nie|pas|jamais|nunca|не|нет)\b|[不没未]"
)
_CONDITION = re.compile(
    r"\b(?:unless|except\w*|without|only|until|if|provided|free|exempt|optional|instead|rather|other than"
    r"|fail\w*|lack\w*|avoid\w*|waive\w*|separate\w*|extra|un(?!der|i|til)\w{4,}|in(?:elig|valid|act)\w+)\b"
)
_VERDICT = re.compile(r"^\W*(yes|no)\b(?:\s*[,.:;!–—-]|\s*$)", re.I)
_COMPARES = re.compile(r"\b(?:both|same|than|or|if)\b", re.I)
_VERB = re.compile(r"\b(?:is|are|was|were|has|have|may|can|must|shall|will)\b")
_BY_A_FIGURE = r"(?= \W?\d)"
_BEFORE, _AFTER = re.compile(r"\b(?:before|prior to|earlier than)\b"), re.compile(r"\b(?:after|later than)\b")
_ORDERS = ((_BEFORE, _AFTER), (_AFTER, _BEFORE))
_OPPOSITES = [
    (re.compile(rf"\b(?:{one})\b"), re.compile(rf"\b(?:{other})\b"))
    for one, other in [
        (
            rf"at least|minimum|more than|(?:over|above){_BY_A_FIGURE}|exceed\w*|or more|greater|higher"
            r"|longer",
            rf"at most|maximum|up to|less than|fewer than|(?:under|below|within){_BY_A_FIGURE}|or less|lower"
            r"|shorter|limit\w*|capped",
        ),
        (
            "increas\\w+|rose|rises?|risen|rising|grew|grow\\w*|gain\\w*|rais\\w+|up(?! to)",
            "decreas\\w+|fell|fall\\w*|drop\\w*|declin\\w+|reduc\\w+|shr[aiu]nk|down|cut",
        ),
        ("profit|won|wins?", "loss|lost|loses?"),
        ("required|mandatory|compulsory|must", "optional|voluntary"),
        ("enabled", "disabled"),
        ("open(?:s|ed)?", "close[sd]"),
        ("north\\w*", "south\\w*"),
        ("east\\w*", "west\\w*"),
    ]
]
_BOUNDS = {"more": "at most", "later": "before", "less": "at least", "fewer": "at least", "earlier": "after"}
_NEGATED_BOUND = re.compile(rf"\bnot? ({'|'.join(_BOUNDS)}) than\b|\bnot (?:to )?exceed\w*")
_NEGATING_PREFIX = re.compile(
    r"\b(?:non ?(?=refund|transfer|return|negoti|tax|deduct)"
    r"|un(?=paid|avail|able|furnish|support|suitab|safe)|in(?=eligib|valid))"
)
_GIVES_LEAVE = re.compile(r"\b(?:may|can)\b")
_LEAVE = content_words("allowed permitted able included covered accepted approved")
_LEAST_SHARED = 0.6
_LONGEST_ITEM = 4


def has_negation(folded: str) -> bool:
    return _ANY_NEGATION.search(folded) is not None


def reversed_clause(claimed: Clause, grounds: Grounds) -> Clause | None:
    """The passage's clause that says the opposite, unless another fits as well and agrees."""
    text, whole = (_VERDICT.sub("", each) for each in (claimed.text, claimed.sentence))
    if not words_in(whole) and (verdict := _VERDICT.match(claimed.sentence)):
        if _COMPARES.search(grounds.question):
            return None
        text = whole = f"{'not ' if verdict[1].lower() == 'no' else ''}{grounds.question}"
    # A name or a figure alone says nothing that could be turned round.
    if not re.search(r"\b[a-z]{2}|^\W*(?:Before|After|At|No|Not)\b", text):
        return None
    text, whole = _plain(text), _plain(whole)
    if any(whole.strip(" .") == _plain(clause.sentence).strip(" .") for clause in grounds.clauses):
        return None
    if turned := _in_the_other_order(text, grounds):
        return turned
    words = _topic(text)
    known = words & grounds.words
    if not known or len(known) < _LEAST_SHARED * len(words) or any(map(str.isdigit, words - known)):
        return None
    shared = [(len(known & clause.words), clause) for clause in grounds.clauses if not clause.is_cell]
    most = max((count for count, _ in shared), default=0)
    best = [clause for count, clause in shared if count == most and 2 * count >= len(words)]
    # A word of the claim that the passage has elsewhere shows that the claim is about something else.
    needed, most_elsewhere = known - content_words(grounds.labels), 1 if most >= 3 else 0
    is_opposite = all(
        len(needed - clause.around) <= most_elsewhere and _is_opposite(text, whole, clause, words <= known)
        for clause in best
    )
    return best[0] if best and is_opposite else None


def _in_the_other_order(claim: str, grounds: Grounds) -> Clause | None:
    """The clause that has "after meals" where the claim has "before meals", unless another agrees."""
    for one, other in _ORDERS:
        if _NEGATION.search(claim) or not (found := one.search(claim)) or other.search(claim):
            continue
        event = _next_words(claim, found.end(), 3)
        near = [(each, _plain(each.text)) for each in grounds.clauses]
        if any(one.search(text) and event & each.words for each, text in near):
            continue
        for each, text in near:
            if not (turn := other.search(text)) or _NEGATION.search(_plain(each.sentence)):
                continue
            # "Free before noon" agrees with "a fee after noon", so the rest must be alike too.
            rest, sentence = _topic(claim[: found.start()]), each.around | content_words(grounds.labels)
            if event & _next_words(text, turn.end(), 3) and 2 * len(rest & sentence) > len(rest) - (not rest):
                return each
    return None


def _next_words(plain: str, at: int, count: int) -> frozenset[str]:
    words = (content_words(word) for word in words_in(plain[at : at + 80]))
    return frozenset[str]().union(*[each for each in words if each][:count])


@lru_cache(maxsize=4096)
def _plain(text: str) -> str:
    return _NEGATED_BOUND.sub(
        lambda found: _BOUNDS[found[1] or "more"], _NEGATING_PREFIX.sub("not ", fold(text))
    )


def _topic(plain: str) -> frozenset[str]:
    for pattern in (_NEGATION, *(each for pair in _OPPOSITES for each in pair)):
        plain = pattern.sub(" ", plain)
    return content_words(plain) - _LEAVE


def _is_opposite(claim: str, whole_claim: str, clause: Clause, is_in_its_words: bool) -> bool:
    given, sentence = _plain(clause.text), _plain(clause.sentence)
    is_turned = any(
        (one.search(claim) and other.search(given) and not one.search(given) and not other.search(claim))
        for pair in _OPPOSITES
        for one, other in (pair, pair[::-1])
    )
    if _NEGATION.search(whole_claim[: max(0, whole_claim.find(claim))]):
        return False
    denies, is_denied = (_NEGATION.search(each) is not None for each in (claim, given))
    # The "not" of "does not cover fire, flood or theft" reaches over its commas.
    earlier = re.split(r";|\bbut\b", sentence[: max(0, sentence.find(given))])[-1]
    if not is_denied and _NEGATION.search(earlier):
        if _VERB.search(given) or len(clause.words) > _LONGEST_ITEM:
            return is_turned and not denies
        is_denied = True
    if denies == is_denied:
        return is_turned
    # "You cannot keep a dog" agrees with "You may keep a cat but no dog".
    if denies and any(
        _next_words(sentence, found.end(), 1) & (content_words(claim) - content_words(given))
        for found in _NEGATION.finditer(sentence)
    ):
        return False
    denial, other = (claim, given) if denies else (given, claim)
    denied = _next_words(denial, found.end(), 1) if (found := _NEGATION.search(denial)) else frozenset()
    if denied & _LEAVE:
        is_the_same_thing = bool(_LEAVE & content_words(other) or _GIVES_LEAVE.search(other))
    else:
        is_the_same_thing = denied <= content_words(other)
    # "It is fixed" agrees with "It cannot be changed".
    if not is_the_same_thing and (denies or not is_in_its_words or not _LEAVE & content_words(claim)):
        return False
    # "Not over 5" agrees with "under 5", and "not without leave" with "only with leave".
    is_turned |= any(one.search(claim) and other.search(given) for one, other in _ORDERS)
    return not is_turned and set(_CONDITION.findall(whole_claim)) == set(_CONDITION.findall(sentence))

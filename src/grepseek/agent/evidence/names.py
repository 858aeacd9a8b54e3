"""The names and codes in a claim, and whether passages have them."""

import re
from collections.abc import Iterator

from grepseek.agent.evidence.clauses import Clause, content_words, words_in
from grepseek.agent.evidence.grounds import Grounds
from grepseek.text import UNITS, UNSPACED, blanked, fold, is_english, is_function_word, weekday_of

_TOKEN = re.compile(rf"[\w.+-]{{1,64}}@[\w.-]{{1,99}}\w|[^\W_{UNSPACED}]+(?:\.\d\w*)*")
_ASKS_FOR_A_NAME = re.compile(r"\b(?:who|whom|whose|where|which|name|called|city|country)\b", re.I)
_LIKE_A_COMMON_WORD = re.compile(r"\w+(?:ly|ing|ed|ion|ment|[^aeiu]s)")
_NO_NAMES = frozenset(
    """yes no mr mrs ms miss dr prof sir ltd inc co corp llc plc st street rd road ave avenue note answer
    source section clause table page figure however therefore thus although though while since unless until
    only just please contact call email ask see use per according based last next every several many none
    nobody everyone anyone someone today now total ok am pm pdf id airport hotel station river city county
    island islands company group president""".split()
)
_OF_A_PLACE = re.compile(r"(?<=\w{3})(?:i?an|ese|ish|ern|ic|i)s?$")
_SAME_PLACE = [
    set(names.split())
    for names in """us usa united states america american; uk united kingdom britain british; france french;
    netherlands dutch holland; spain spanish; denmark danish; poland polish; wales welsh; ireland irish;
    greece greek; switzerland swiss; norway norwegian; finland finnish; england english; scotland scottish;
    germany german; sweden swedish; portugal portuguese""".split(";")
]


def names_in(clause: Clause, question: str) -> Iterator[str]:
    """Each run of words with capitals, and each code that mixes letters and digits, such as QX7T2M."""
    text = clause.text
    offset = clause.sentence.find(text)
    spans = [(figure.start - offset, figure.end - offset) for figure in clause.figures]
    in_figures = blanked(text, spans, "\0")
    runs: list[list[re.Match[str]]] = []
    for token in _TOKEN.finditer(text):
        if not in_figures[token.start() : token.end()].strip("\0"):
            continue
        if is_code(token[0]):
            yield token[0]
        elif _may_be_a_name(token[0]):
            if runs and text[runs[-1][-1].end() : token.start()] in (" ", "-"):
                runs[-1].append(token)
            else:
                runs.append([token])
    for run in runs:
        first = run[0][0]
        # Any word has a capital at the start of a sentence.
        if (
            re.search(r"(?:^|[:\"“(])\W*$", clause.sentence[: offset + run[0].start()][-20:])
            and first[1:].islower()
        ):
            is_alone = len(_TOKEN.findall(clause.sentence)) == len(run)
            is_common = _LIKE_A_COMMON_WORD.fullmatch(first) or not is_english(clause.sentence)
            if is_common and not (is_alone and run[1:]):
                run = run[1:]
            elif not run[1:] and not _is_a_name_alone(first, is_alone, question):
                continue
        if run:
            yield text[run[0].start() : run[-1].end()]


def is_code(name: str) -> bool:
    return name.isascii() and ("@" in name or any(map(str.isdigit, name)))


def is_named(name: str, claim: str, grounds: Grounds) -> bool:
    """Whether the grounds have the name, or it cannot be told that they lack it."""
    words, known = words_in(name), grounds.spellings
    if is_code(name):
        spelt = r"\W{0,2}".join(map(re.escape, "".join(words)[:100]))
        return re.search(rf"(?<![a-z\d]){spelt}(?![a-z\d])", " ".join(known)) is not None
    if not (grounds.is_english and is_english(claim)):
        # German gives every noun a capital, and places change their names between languages.
        is_in_one_script = name.isascii() and sum(map(str.isascii, known)) > 0.8 * len(known)
        return len(words) < 2 or not is_in_one_script or _has_word(words[-1], grounds)
    if len(words) > 2 and "".join(word[0] for word in words) in known:
        return True
    if "".join(words) in known or (name.isupper() and words[0] in _initials(known)):
        return True
    # A maker's initials are often put before its product, as in "AWS Lambda".
    if len(words) > 1 and name.split()[0].isupper() and not name.isupper():
        words = words[1:]
    return all(_has_word(word, grounds) for word in words) and not _joins_two_names(words, grounds)


def _may_be_a_name(word: str) -> bool:
    folded = fold(word)
    if not word[0].isupper() or len(word) < 2 or folded in _NO_NAMES or folded in UNITS:
        return False
    return not is_function_word(folded)


def _is_a_name_alone(word: str, is_the_whole_claim: bool, question: str) -> bool:
    if weekday_of(fold(word)):
        return True
    asked = _ASKS_FOR_A_NAME.search(question)
    return asked is not None and (is_the_whole_claim or asked[0].lower() == "who")


def _initials(words: list[str]) -> str:
    return " ".join(
        "".join(word[0] for word in words if not (skips and is_function_word(word)))
        for skips in (False, True)
    )


def _has_word(word: str, grounds: Grounds) -> bool:
    known = grounds.spellings
    if word in known or word.removesuffix("s") in known or f"{word}s" in known:
        return True
    if day := weekday_of(word):
        days = [weekday_of(each) for each in known]
        spans = re.findall(r"(\w{3,9}) ?(?:-|–|to|through) ?(\w{3,9})", grounds.text.lower())
        is_within = any((weekday_of(first) or 8) <= day <= (weekday_of(last) or 0) for first, last in spans)
        return day in days or is_within or not any(days)
    if any(word in names and not names.isdisjoint(known) for names in _SAME_PLACE):
        return True
    # A common word may be given a capital, as in a heading.
    if not content_words(word).isdisjoint(content_words(" ".join(re.findall(r"\b[a-z]+", grounds.text)))):
        return True
    return any(_is_derived(word, each) or _is_derived(each, word) for each in known if each[:3] == word[:3])


def _is_derived(adjective: str, place: str) -> bool:
    """As "Italian" is from "Italy"."""
    root = _OF_A_PLACE.sub("", adjective)
    return root != adjective and place.startswith(root) and len(place) <= len(root) + 2


def _joins_two_names(words: list[str], grounds: Grounds) -> bool:
    """As "Anna Smith" does where the passage has Anna Jones and Tom Smith."""
    if len(words) != 2:
        return False
    first, last = map(re.escape, words)
    if re.search(
        rf"\b(?:{first}(?: \w+){{0,3}} {last}|{last}(?: \w+)? {first})", " ".join(grounds.spellings)
    ):
        return False
    pairs = [words_in(" ".join(pair)) for pair in re.findall(r"\b([A-Z]\w+) (?=([A-Z]\w+))", grounds.text)]
    return any(pair[0] == words[0] for pair in pairs) and any(pair[-1] == words[1] for pair in pairs)

"""Where a sentence ends. New code should use `sentence_ends`; stored data depends on the other rules."""

import re

_CLOSERS = r"\"')\]”’"
_OTHER_SCRIPTS_STOP = "[。！？।؟][”’」』）]*"
_ABBREVIATIONS = "Mr|Mrs|Dr|St|Jr|Sr|Mt|Inc|Co|vs"
_NO_END = rf"(?<![\w'’])(?:[^\W\d_]|{_ABBREVIATIONS}|Ms|Prof|Ltd|Corp|Fig|Sec|Art)\.(?= [^\[【])"
_FOLDED_ABBREVIATIONS = frozenset([*_ABBREVIATIONS.lower().split("|"), "no"])
_STOP_IN_A_GAP = re.compile(r"[.!?][\"')]* |。")

# Documents are cut into passages by these three regexes, which know no abbreviations. Another rule would
# change the passages, and what their ids name, in every corpus that is built again.
ANY_STOP = rf"[.!?][{_CLOSERS}]*\s|{_OTHER_SCRIPTS_STOP}"
STOP_OR_COLON_AT_THE_END = rf"[.!?:。！？][{_CLOSERS}]*$"
AFTER_THE_LAST_STOP = r"(?s)(?:.*[.!?] (?=[A-Z]))?(.*)"


def sentence_ends(text: str, footnote: str = r"\[\d+\]") -> list[int]:
    """The offset after each sentence or line, of which the last is the text's length.

    `footnote` is a regex for a mark that follows a full stop, yet belongs to the sentence before it.
    """
    marks = f"(?: ?{footnote})*"
    end = rf"[.!?][{_CLOSERS}»*]*{marks}\.? +(?=[^a-z\[(\d])|{_OTHER_SCRIPTS_STOP}{marks}|\n"
    ends = (found.end() for found in re.finditer(f"{_NO_END}|(?P<end>{end})", text) if found["end"])
    return [*(at for at in ends if at < len(text)), len(text)]


def is_stop_after(word: str, gap: str) -> bool:
    """Whether a sentence ends in the gap that follows a folded word.

    Questions are drawn by this rule. With another, a resumed run would train on documents that it held out.
    """
    is_abbreviated = (len(word) == 1 and word.isalpha()) or word in _FOLDED_ABBREVIATIONS
    return not is_abbreviated and _STOP_IN_A_GAP.search(gap) is not None

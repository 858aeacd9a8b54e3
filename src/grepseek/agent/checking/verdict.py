"""Whether a sentence that answers a question may be called a yes or a no."""

import re

from grepseek.agent.checking.question import AskedQuestion
from grepseek.agent.evidence.reversals import has_negation
from grepseek.text import figures_in, fold

_QUALIFIES = re.compile(
    r"\b(?:only|must|except|unless|requires?|optional|instead|different|separate|without|non|unable|but"
    r"|before|after|(?:at|with) no)\b"
)


def sure_verdict(question: AskedQuestion, sentence: str, model_says_yes: bool | None) -> bool | None:
    """The model is right about as often as a coin, so the sentence's wording must say the same."""
    if question.is_a_choice or has_negation(question.folded) or _QUALIFIES.search(fold(sentence)):
        return None
    # "It is closed on Sunday" has no "not" in it, and is still no yes to "Is it open on Sunday?".
    if question.words_in(sentence) != question.words:
        return None
    if 0 < len(figures_in(question.text)) < len(figures_in(sentence)):
        return None
    return model_says_yes if model_says_yes == reads_as_yes(sentence) else None


def reads_as_yes(sentence: str) -> bool:
    return not has_negation(fold(sentence))

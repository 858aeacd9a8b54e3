"""What a question asks for, as far as its English wording shows."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from grepseek.search import Wording
from grepseek.text import ASKING_WORDS, Amount, Date, Figure, Time, figures_in, fold, weekday_of

_AUXILIARY = (
    r"(?:am|is|are|was|were|do|does|did|can|could|will|would|should|shall|may|must|has|have|had)(?:n[' ]?t)?"
)
_YES_OR_NO = re.compile(rf"(?:^|, ){_AUXILIARY} |^(?:it is possible|can'?t|won'?t|cannot) ")
_OPEN = re.compile(
    r"(?:^|, )(?:\w+ )?(?:whom?|whose|what|which|where|why|how)\b|^when (?!.*, )"
    r"|^\w+ you (?:please )?(?:tell|know|find|give|show|remind|look)\b(?!.*\b(?:if|whether)\b)|^may \d"
    r"|\b(?:what|which)(?: \w+){0,3}\W*$"
)
_CHOICE = re.compile(r"\b(?:or|between)\b")
_KINDS = {
    "time": r"\bwhat times?\b",
    "duration": r"\bhow (?:long|old|often|soon|much (?:notice|time))\b",
    "amount": r"\bhow (?:much|many|big|large|heavy|tall|far|high)\b",
    "date": r"^(?:\w+ )?when\b|\b(?:what|which) (?:year|date|day|month)\b|\b(?:date|deadline)\W*$",
    "person": r"^(?:\w+ )?who(?:m|se)?\b",
    "place": r"^(?:\w+ )?where\b|\b(?:what|which) (?:city|town|country|county|state)\b",
    "reason": r"^(?:why|how (?:do|does|can|to|should))\b",
    "code": r"\b(?:number|reference|code|id|port|version)\b",
    "quantity": r"\b(?:cost|price|fee|rent|rate|salary|total|balance|charge|limit|maximum|minimum)\b",
}
_OF_THE_ASKING = ASKING_WORDS | {"long", "many", "much", "often", "old"}


@dataclass(frozen=True)
class AskedQuestion:
    text: str

    @cached_property
    def folded(self) -> str:
        return " ".join(fold(self.text).split())

    @cached_property
    def is_yes_or_no(self) -> bool:
        opening = _YES_OR_NO.search(self.folded)
        return opening is not None and not _OPEN.search(self.folded)

    @cached_property
    def is_a_choice(self) -> bool:
        """Its answer may be one of its own words."""
        return _CHOICE.search(self.folded) is not None

    @cached_property
    def kind(self) -> str:
        """Of the answer that it wants, or empty if that is not clear."""
        kinds = (kind for kind, pattern in _KINDS.items() if re.search(pattern, self.folded))
        return "" if self.is_yes_or_no else next(kinds, "")

    @property
    def wants_a_figure(self) -> bool:
        return self.kind in ("time", "date", "duration", "amount", "quantity")

    @cached_property
    def words(self) -> set[int]:
        """The numbers of those that a passage with the answer should have."""
        words = Wording(self.text).compiled.words()
        return {at for at, (word, _) in enumerate(words) if word not in _OF_THE_ASKING}

    @cached_property
    def names(self) -> set[int]:
        """Those of `words` that allow no other wording: names, numbers and dates."""
        exact = {
            at for figure in figures_in(self.text.title()) if _is_exact(figure) for at in range(*figure[:2])
        }
        # Many people type no capitals, but an owner is still known by "'s".
        exact |= {found.start() for found in re.finditer(r"(?<=.)\b[A-ZÀ-Þ]|\b\w+['’]s\b", self.text)}
        return {word for start, _, word in self.places_in(self.text) if start in exact}

    def places_in(self, text: str) -> list[tuple[int, int, int]]:
        return [place for place in Wording(self.text).compiled.places_in(text) if place[2] in self.words]

    def words_in(self, text: str) -> set[int]:
        return {word for _, _, word in self.places_in(text)}

    def is_met_by(self, text: str, figures: Iterable[Figure]) -> bool | None:
        """Whether a text with these figures is of the kind that is wanted. None if any would do."""
        figures = list(figures)
        amounts = [each for each in figures if isinstance(each, Amount)]
        match self.kind:
            case "time":
                return any(isinstance(each, Time) for each in figures)
            case "date":
                has_day = any(map(weekday_of, re.findall(r"\w+", fold(text))))
                return has_day or len(amounts) < len(figures) or any(each.is_year for each in amounts)
            case "duration":
                units = (each.readings[0].unit for each in amounts)
                return any(unit is None or unit.measures == "time" for unit in units)
            case "amount" | "quantity":
                return bool(amounts)
            case "code":
                return any(map(str.isdigit, text))
            case "person" | "place":
                return any(map(str.isupper, text)) and not any(isinstance(each, Date) for each in figures)
        return None


def _is_exact(figure: Figure) -> bool:
    return not (isinstance(figure, Amount) and figure.is_loose)

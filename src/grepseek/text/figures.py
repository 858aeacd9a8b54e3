"""All the figures of a text: its dates, its times of day and its amounts."""

from collections.abc import Iterable

from grepseek.text.amounts import Amount, amounts_in
from grepseek.text.dates import Date, Time, dates_in, times_in
from grepseek.text.spelling import fold_in_place

Figure = Amount | Date | Time


def figures_in(text: str) -> list[Figure]:
    """In order. The digits of a date are no amount, and nor are those of a code such as QX7T2M or 1.2.3."""
    folded = fold_in_place(text)
    dates = list(dates_in(text, folded))
    folded = blanked(folded, (date[:2] for date in dates))
    times = list(times_in(folded))
    amounts = amounts_in(blanked(folded, (time[:2] for time in times)))
    figures: list[Figure] = [*dates, *times, *amounts]
    return sorted(figures, key=lambda figure: figure.start)


def blanked(text: str, spans: Iterable[tuple[int, int]], filler: str = " ") -> str:
    """With those stretches overwritten, so that the rest keeps its offsets."""
    letters = list(text)
    for start, end in spans:
        letters[start:end] = filler * (end - start)
    return "".join(letters)

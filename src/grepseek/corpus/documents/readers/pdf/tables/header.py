"""Which of the lines above a table's figures are its header."""

import re
from collections.abc import Sequence

from grepseek.corpus.documents.readers.columns import are_years, is_usual_name
from grepseek.corpus.documents.readers.pdf.page import Piece
from grepseek.corpus.documents.readers.pdf.tables.cells import (
    OVERLAPPING,
    UNITS,
    Line,
    gap_between,
    has_figures,
    is_bold,
    is_year,
    names_a_period,
    overlap,
)
from grepseek.corpus.documents.readers.pdf.tables.grid import Column, column_of

WIDEST_GAP = 4.3
"""Between the baselines of one table, in multiples of the size of its type."""
MOST_LABELS_TOGETHER, MOST_HEADER_LINES = 6, 16
_MOST_WORDS_OF_A_NAME = 8
_NO_NAME = re.compile(r"^[\d\W]*\d[\d\W]*$|[a-z]{5}[.,;]$")
"""Only a number, or the end of a sentence."""


def header_of_figures(
    lines: Sequence[Line], taken: int, first_data: int, columns: Sequence[Column]
) -> tuple[int, int, bool]:
    """Where it starts and ends, and whether it is sure. Labels of groups, such as "Assets", may follow it."""
    body = first_data
    while body > taken and _is_label_of_rows(lines, body - 1, columns):
        if first_data - body > MOST_LABELS_TOGETHER or gap_between(lines[body - 1], lines[body]) > WIDEST_GAP:
            break
        body -= 1
    if body == taken or not (over_figures(lines[body - 1], columns) and _may_head(lines, body - 1, columns)):
        return (start := _start_of_first_row(lines, taken, first_data, columns)), start, False
    start = body - 1
    while start > max(taken, body - MOST_HEADER_LINES) and _is_more_header(lines, start, body, columns):
        start -= 1
    # Words such as "Name" and "Date" may be lower than the rest, or wrapped.
    while body < first_data and gap_between(lines[body - 1], lines[body]) < OVERLAPPING:
        body += 1
    return start, body, _is_surely_header(lines[start:body], lines[first_data], columns)


def starts_a_header(lines: Sequence[Line], at: int, columns: Sequence[Column]) -> bool:
    """Whether a line with no figures, below some rows of them, is the top of another table."""
    line, above = lines[at], lines[at - 1]
    over = over_figures(line, columns)
    if not over or (
        gap_between(above, line) < 1.5
        and not any(columns[column_of(each, columns)].has_figures for each in over)
    ):
        return False
    if len(over) == len(line) or column_of(line[0], columns) > 0:
        return True
    if is_bold(line) and not above[-1].bold:
        return True
    if len(over) == 1 and is_year(over[0].text):
        return len(above) == 1  # An amount may look like a year.
    pitch = gap_between(lines[at - 2], above) if at > 1 else 1.5
    is_apart = len(above) == 1 or gap_between(above, line) > 1.3 * pitch
    is_full = len(over) >= min(2, sum(each.has_figures for each in columns[1:]))
    return is_full and (is_apart or _says_when(line))


def over_figures(line: Line, columns: Sequence[Column]) -> list[Piece]:
    """Its pieces that are further right than the labels and any other words before the first figures."""
    first = next((at for at, each in enumerate(columns) if at and each.has_figures), len(columns) - 1)
    edge = columns[first - 1]
    return [
        piece
        for piece in line
        if piece.left > edge.left + 2 * piece.size
        and piece.right > edge.right
        and (piece.left > edge.right or piece.right > columns[first].left)
    ]


def are_names(line: Line) -> bool:
    """Whether its pieces could be the names of columns."""
    return not line[0].text[0].isdigit() and all(
        each.text.count(" ") < _MOST_WORDS_OF_A_NAME and not _NO_NAME.search(each.text) for each in line
    )


def _is_label_of_rows(lines: Sequence[Line], at: int, columns: Sequence[Column]) -> bool:
    """It may be in the middle of the labels, or of the table, with no name above it to be the rest of."""
    line = lines[at]
    if not over_figures(line, columns) or _is_centred(lines, at, columns):
        return True
    is_alone = at > 0 and len(line) == 1 < len(lines[at - 1]) and line[0].right < columns[1].left
    return is_alone and all(overlap(line[0], each.left, each.right) < 0 for each in lines[at - 1])


def _start_of_first_row(lines: Sequence[Line], taken: int, at: int, columns: Sequence[Column]) -> int:
    while at > taken and gap_between(lines[at - 1], lines[at]) < 1.5 and lines[at][0].text[0].islower():
        if len(lines[at - 1]) > 1 or lines[at - 1][0].right > columns[1].left:
            break
        at -= 1
    return at


def _may_head(lines: Sequence[Line], at: int, columns: Sequence[Column]) -> bool:
    """Whether it is no title, sentence or row of figures, and is near the line below."""
    line, below = lines[at], lines[at + 1]
    is_at_left = len(line) == 1 and line[0].left < columns[0].right
    words = max(
        (each.text.count(" ") for each in line if is_at_left or not UNITS.search(each.text)), default=0
    )
    if words > _MOST_WORDS_OF_A_NAME * (1 if is_at_left else 1.25):
        return False
    is_title = line[0].size > 1.1 * below[0].size or _is_centred(lines, at, columns)
    if len(line) == 1 and (is_title or line[0].text.endswith((".", ":"))):
        return False
    return gap_between(line, below) < WIDEST_GAP and not has_figures(line)


def _is_centred(lines: Sequence[Line], at: int, columns: Sequence[Column]) -> bool:
    """Whether it is a title over the whole table, and not the top of the name of a column in the middle."""
    piece, below = lines[at][0], lines[at + 1]
    is_wrapped = len(below) > 1 and any(abs(each.middle - piece.middle) < each.size / 2 for each in below)
    middle = (columns[0].left + columns[-1].right) / 2
    return len(lines[at]) == 1 and abs(piece.middle - middle) < piece.size and not is_wrapped


def _is_more_header(lines: Sequence[Line], start: int, end: int, columns: Sequence[Column]) -> bool:
    line, below = lines[start - 1], lines[start]
    if gap_between(line, below) < OVERLAPPING:
        return True
    if gap_between(line, below) > 2.6 or not _may_head(lines, start - 1, columns):
        return False
    if line[0].left > columns[0].left + 2 * line[0].size:
        # A title in the middle of the page starts above the labels.
        return (
            len(line) > 1 or line[0].left > columns[0].right - line[0].size or gap_between(line, below) < 1.3
        )
    if len(line) == 1:
        # Units may stand at the left, between two lines of names.
        is_between = (
            start > 1
            and gap_between(lines[start - 2], below) < 2.2
            and lines[start - 2][0].left > line[0].right
        )
        return is_between and line[0].right < columns[1].left
    if max(map(len, lines[start:end])) < len(line) - 1 or len(below) < len(line) == len(columns):
        return True  # It has the names, and below them there are only units or the rest of some.
    is_labelled_below = any(column_of(each[0], columns) == 0 for each in lines[start:end])
    says_when = _says_when(below) or all(is_year(each.text) for each in below[1:])
    return gap_between(line, below) < 1.7 and bool(
        not is_labelled_below or says_when or (is_bold(line) and is_bold(below))
    )


def _is_surely_header(header: Sequence[Line], first_row: Line, columns: Sequence[Column]) -> bool:
    """A row of words among figures, as in "Tenant, Ann Lee" above "Rent, 1200", names nothing."""
    over = [piece for line in header for piece in over_figures(line, columns)]
    is_labelled = any(len(line) > 1 and column_of(line[0], columns) == 0 for line in header)
    if not is_labelled or (is_bold(over) and not first_row[-1].bold):
        return True
    if any(map(_says_when, header)) or (is_bold(over) and any(names_a_period(each.text) for each in over)):
        return True
    widest = max(header, key=len)
    if any(is_usual_name(each.text) for each in over if columns[column_of(each, columns)].has_figures):
        return len(widest) > 2 or all(is_usual_name(each.text) for each in widest)
    # A form has a label, its value, another label and its value on each line.
    is_form = len(columns) % 2 == 0 and not any(each.has_figures for each in columns[::2])
    return len(widest) > 2 and are_names(widest) and not is_form


def _says_when(line: Line) -> bool:
    """Whether it gives units, or the periods of several columns."""
    periods = [each.text for each in line if names_a_period(each.text)]
    are_amounts = all(map(str.isdecimal, periods)) and not are_years(periods)
    return UNITS.search(line[0].text) is not None or (len(periods) > 1 and not are_amounts)

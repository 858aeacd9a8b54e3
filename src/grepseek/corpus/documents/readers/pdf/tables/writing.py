"""Writes a table's rows, with each value after the name of its column where that is sure."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from grepseek.corpus.documents.readers.markup import row_text
from grepseek.corpus.documents.readers.pdf.page import Piece, Rule
from grepseek.corpus.documents.readers.pdf.tables.cells import UNITS, is_figure, names_a_period, overlap
from grepseek.corpus.documents.readers.pdf.tables.finding import FoundTable
from grepseek.corpus.documents.readers.pdf.tables.grid import Cells, Column, columns_of, rows_of
from grepseek.corpus.documents.readers.pdf.tables.header import are_names
from grepseek.corpus.documents.readers.pdf.tables.naming import Names, names_of
from grepseek.corpus.documents.readers.pdf.tables.row_groups import RowLabel, full_labels
from grepseek.corpus.documents.readers.pdf.words import joined_lines

_MOST_CELLS_TYPED, _LONGEST_HEADER = 4, 150
_SPACE_BY_A_SIGN = re.compile(r"(?<=[$£€¥(]) | (?=[)%])")


class WrittenTable(NamedTuple):
    header: str
    """What describes it to each passage that has some of its rows."""
    rows: list[str]
    as_printed: list[str]
    """For each row, its cells without the names that part them, if someone might type them so."""


def written(table: FoundTable, rules: Sequence[Rule]) -> WrittenTable:
    columns = table.columns
    rows = rows_of(table.body, columns, table.pieces, rules)
    names = names_of(table.header, columns, rules)
    _move_note_marks(names, rows)
    are_clear = [_is_clear(row, names, columns) for row in rows]
    if (
        table.is_sure
        and 2 * sum(map(bool, names.of_columns)) >= len(columns)
        and 4 * sum(are_clear) >= 3 * len(rows)
    ):
        return _with_names(names, columns, rows, are_clear)
    # The lines of the header are in the same grid, so that they can be judged by eye.
    lines = [*table.header, *table.body]
    columns = max(columns, columns_of(lines), key=len)
    texts = [
        _in_grid(row)
        for part in (table.header, table.body)
        if part
        for row in rows_of(part, columns, (), rules)
    ]
    starts_with_words = len(columns) > 2 and are_names(lines[0]) and len(texts[0]) < _LONGEST_HEADER
    header = " / ".join(texts[: len(texts) - len(rows) or 1]) if table.header or starts_with_words else ""
    return WrittenTable(header, texts, as_printed=[""] * len(texts))


def is_more_of(table: FoundTable, before: FoundTable) -> bool:
    """Whether a table with no header is in the columns of the one that ended the page before."""
    known = [*before.header[-1:], *before.body]
    columns, taken = columns_of(known), set()
    for column in table.columns:
        piece = Piece("", column.left, column.right, 0, 0, False)
        met = [at for at, each in enumerate(columns) if overlap(piece, each.left, each.right) > 0]
        if len(met) != 1 or met[0] in taken:
            return False
        taken.add(met[0])
    return not table.header and len(taken) >= len(columns) - 1


def _move_note_marks(names: Names, rows: list[Cells]) -> None:
    """A column with no name, and with nothing but the like of "(1)", refers to footnotes."""
    for at, name in enumerate(names.of_columns):
        if at and not name and all(re.fullmatch(r"\(\w\)", each.text) for row in rows for each in row[at]):
            for row in rows:
                if row[at] and row[at - 1]:
                    row[at - 1] = [row[at - 1][0]._replace(text=_text([*row[at - 1], *row[at]]))]
                    row[at] = []


def _is_clear(row: Cells, names: Names, columns: Sequence[Column]) -> bool:
    """Whether each of its figures is alone in one column, which has a name, and no cell is in two."""
    for at, cell in enumerate(row[1:], 1):
        figures = [piece for piece in cell if is_figure(piece.text)]
        if figures and (len(figures) > 1 or not names.of_columns[at]):
            return False
        # Words at the left of their column may only have run on into an empty cell.
        for piece in figures or [each for each in cell if abs(each.left - columns[at].left) > each.size]:
            if (
                sum(overlap(piece, each.left, each.right) > 0 for each in columns[max(1, at - 1) : at + 2])
                > 1
            ):
                return False
    return True


def _with_names(
    names: Names, columns: Sequence[Column], rows: list[Cells], are_clear: list[bool]
) -> WrittenTable:
    corner, *others = names.of_columns
    # Above the labels of figures there are often only units, or words such as "Year ended June 30,".
    names_labels = corner and not (UNITS.search(corner) or names_a_period(corner) or corner.endswith(","))
    is_of_words = not any(each.has_figures for each in columns)
    labels = [RowLabel(_text(row[0]), row[0][0].left if row[0] else 0, any(row[1:])) for row in rows]
    is_corner_a_name = names_labels and (is_of_words or corner.count(" ") < 3)
    texts, as_printed, is_corner_used = [], [], False
    for row, own, label, is_clear in zip(rows, labels, full_labels(labels), are_clear, strict=True):
        cells = list(map(_text, row[1:]))
        is_short = 0 < len(cells) < _MOST_CELLS_TYPED and all(cells) and own.text
        as_printed.append(" ".join([own.text, *cells]) if is_short else "")
        filled = [at for at, cell in enumerate(cells) if cell]
        if not label and filled[1:] and columns[filled[0] + 1].figures and _is_label(cells[filled[0]]):
            label, cells[filled[0]] = cells[filled[0]], ""  # A total's label stands just before it.
        elif filled and own.text and is_corner_a_name and not own.text.lower().startswith("total"):
            label = f"{corner}: {label}"
            is_corner_used = True
        if is_clear:
            pairs = zip(others, cells, strict=True)
            values = [f"{name.rstrip(':')}: {cell}" if name else cell for name, cell in pairs if cell]
            texts.append("; ".join(filter(None, [label, *values])))
        else:
            texts.append(row_text([label, *cells]))
    unused = [name for at, name in enumerate(others, 1) if not any(row[at] for row in rows)]
    units = texts.pop(0) if texts[1:] and UNITS.search(texts[0]) and not labels[0].has_values else ""
    header = " ".join(filter(None, [names.of_all, "" if is_corner_used else corner, *unused, units]))
    # The rule on tables of passwords goes by a row of names.
    top = f"{names.of_all} {units} {row_text(names.of_columns)}".strip() if is_of_words else header
    return WrittenTable(header, [top, *texts], ["", *as_printed[-len(texts) :]])


def _is_label(text: str) -> bool:
    return text[0].isalpha() and not is_figure(text)


def _in_grid(row: Cells) -> str:
    label, *cells = map(_text, row)
    # A form's label is followed by its value.
    return " ".join([label, *cells]) if label.endswith(":") and len(cells) == 1 else row_text([label, *cells])


def _text(cell: Sequence[Piece]) -> str:
    texts = (_SPACE_BY_A_SIGN.sub("", each.text) if is_figure(each.text) else each.text for each in cell)
    return re.sub(r" ?\.\.+$", "", joined_lines(texts))

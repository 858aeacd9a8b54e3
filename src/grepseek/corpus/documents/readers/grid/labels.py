"""Sheets that have their names down the first column, as a form does."""

import re
from collections.abc import Iterator, Sequence

from grepseek.corpus.documents.readers.columns import (
    LONGEST_NAME,
    column_kinds,
    is_period,
    is_usual_name,
    kind_of,
    names_passwords,
)
from grepseek.corpus.documents.readers.grid.rows import NamedValues, SheetRow, cells_of, used_columns

_USUAL_LABEL = re.compile(
    r"(?i)\b(tenant|landlord|rent|deposit|invoice|due|start|end|subtotal|vat|exported|created|updated"
    r"|prepared|approved|signed|born|postcode|telephone|mobile|currency|period|premium|deadline)\b"
)
_PROPER_NAME = re.compile(r"(?:[^\W_a-z][\w.'’&-]*,? ){1,5}[^\W_a-z][\w.'’-]*")
_RECORD_LETTERS = 600
"""So that a long form is parted between two fields, and each part has its own line."""


def could_be_labels(rows: Sequence[SheetRow]) -> bool:
    """Whether its first column is of short texts, and nothing shows that its first row is a header."""
    first, *others = used_columns(rows)
    labels = [row.cell(first) for row in rows]
    if (
        not others
        or not all(labels)
        or labels[1:2] == labels[:1]
        or any(len(label) > LONGEST_NAME for label in labels)
    ):
        return False
    if any(kind_of(label) in ("figure", "date", "address") for label in labels):
        return False
    if labels[0].endswith(":") or _has_bold_labels(rows, first):
        return True
    # A form may have a second pair of label and value in each row.
    tops = [rows[0].cell(at) for at in (others[::2] if len(others) == 3 else others)]
    if len(others) == 2 and looks_like_a_proper_name(tops[0]):
        del tops[1:]  # a column of remarks
    return not (rows[0].is_bold or any(map(_names_a_column, tops)))


def are_labels(rows: Sequence[SheetRow]) -> bool:
    if len(rows) < 2 or not could_be_labels(rows):
        return False
    first, second, *others = used_columns(rows)
    labels, top = [row.cell(first) for row in rows], rows[0].cell(second)
    if 2 * sum(label.endswith(":") for label in labels) > len(labels) or names_passwords(labels):
        return True
    is_mixed = len(rows) > 2 and column_kinds(cells_of(rows[1:])).get(second) == "mixed"
    # Words among a list's figures may be the header of a table below it.
    is_mixed = is_mixed and not is_a_list(rows)
    are_usual = 2 * sum(map(_is_usual_label, labels[1:])) >= len(labels) - 1
    if others and any(map(is_period, rows[0].cells)) and kind_of(top) != "date":
        return False
    if others:
        # A list of fields or of measures has such labels too, but under a header.
        is_value = (kind_of(top) not in ("text", "blank") and not is_period(top)) or looks_like_a_proper_name(
            top
        )
        is_by_row = is_mixed and column_kinds(cells_of(rows[1:])).get(others[0]) == "mixed"
        return (is_value and (are_usual or is_mixed)) or (is_by_row and _are_rows_uniform(rows))
    return (
        _has_bold_labels(rows, first)
        or is_mixed
        or (are_usual and not is_period(top))
        or (are_usual and _is_usual_label(labels[0]) and kind_of(top) == "date")
    )


def is_a_list(rows: Sequence[SheetRow]) -> bool:
    """Whether its second column starts as a name above figures."""
    second = used_columns(rows)[1]
    kinds = [kind_of(row.cell(second)) for row in rows[:3]]
    return kinds == ["text", "figure", "figure"] and not looks_like_a_proper_name(rows[0].cell(second))


def looks_like_a_proper_name(cell: str) -> bool:
    return _PROPER_NAME.fullmatch(cell) is not None and not (_names_a_column(cell) or is_period(cell))


def labelled_values(rows: Sequence[SheetRow], earlier: Sequence[str]) -> Iterator[NamedValues]:
    """`earlier` are the labels of the part of the form above, since a gap may come before a password."""
    first, *others = used_columns(rows)
    if len(others) == 3 and all(_is_label(row, others[1]) for row in rows if row.cell(others[1])):
        sides = (first, others[0]), (others[1], others[2])
        forms = [[(row, row.cell(label), row.cell(at)) for row in rows for label, at in sides]]
    elif len(rows[0].filled) > max(2, len(others)) and _are_rows_uniform(rows):
        forms = [[(row, row.cell(first), row.cell(at)) for row in rows] for at in others]
    else:
        forms = [[(row, row.cell(first), " | ".join(filter(None, row.cells[first + 1 :]))) for row in rows]]
    for fields in forms:
        names = [label.rstrip(": ") for _, label, _ in fields]
        every_name = [*names, *earlier]
        record, letters = NamedValues(rows[0].line, [], every_name), 0
        for (row, _, value), name in zip(fields, names, strict=True):
            letters += len(name) + len(value) + len(": ; ")
            # A label that comes again starts the next card.
            if record.pairs and (letters > _RECORD_LETTERS or name == names[0]):
                yield record
                record, letters = NamedValues(row.line, [], every_name), len(name) + len(value)
            record.pairs.append((name, value) if value else ("", name))
        yield record


def _names_a_column(cell: str) -> bool:
    """12 High Street and Acme Trading Company end in usual names too."""
    words = cell.split()
    is_titled = len(words) > 1 and cell.istitle() and not all(map(is_usual_name, words))
    is_place_or_firm = is_titled and words[-1] in ("Street", "City", "Town", "Company", "Group")
    return is_usual_name(cell) and kind_of(cell) == "text" and not (cell[0].isdigit() or is_place_or_firm)


def _is_usual_label(cell: str) -> bool:
    return is_usual_name(cell) or _USUAL_LABEL.search(cell) is not None


def _is_label(row: SheetRow, at: int) -> bool:
    return row.cells[at].endswith(":") or at in row.bold or _is_usual_label(row.cells[at])


def _has_bold_labels(rows: Sequence[SheetRow], first: int) -> bool:
    return all(first in row.bold for row in rows) and not any(at in rows[0].bold for at in rows[0].filled[1:])


def _are_rows_uniform(rows: Sequence[SheetRow]) -> bool:
    """Whether the values across each row are of one kind, so that each column is a record."""
    return all(len({kind_of(row.cells[at]) for at in row.filled[1:]} - {"blank"}) < 2 for row in rows)

"""Sheets that have their names down the first column, as a form does."""

import re
from collections.abc import Iterator, Sequence

from grepseek.base import ROWS_SAMPLED
from grepseek.corpus.documents.readers.columns import (
    LONGEST_NAME,
    column_kinds,
    has_unit,
    is_period,
    is_usual_name,
    kind_of,
    names_passwords,
)
from grepseek.corpus.documents.readers.grid.rows import NamedValues, SheetRow, cells_of, used_columns

_USUAL_LABEL = re.compile(
    r"(?i)\b(tenant|landlord|rent|deposit|invoice|due|start|end|subtotal|vat|exported|created|updated"
    r"|prepared|approved|signed|born|postcode|telephone|mobile|currency|period|premium|deadline"
    r"|miete|kaution|zimmer|loyer|alquiler)\b"
)
_PERSON = re.compile(
    r"(?i)(sur)?name|landlord|tenant|owner|customer|client|guest|patient|employee|manager|author|contact"
    r"|applicant|buyer|seller|supplier|(ver)?mieter(in)?|kunde|nom|locataire|propriétaire|nombre|inquilino"
)
_COUNT_OR_MEASURE = re.compile(r"\w\w([^\Wsu]s|ed|ing|[st]ion|ment|ity|age|[ae]nce|ness|ung|zahl|[hk]eit)$")
"""The endings of plurals, and of words such as Capacity, which few people's names have."""
_PROPER_NAME = re.compile(r"(?:[^\W_a-z][\w.'’&-]*,? ){1,5}[^\W_a-z][\w.'’-]*")
_SECRET_LABEL = re.compile(r"(?i)pass|secret|secur|recover|token|\b(pin|puk|key|codes?|answer|hint|cv[cv])\b")
"""What is left out of a form along with its password."""
_LONGEST_FORM = 12
_FEWEST_ALIKE = 5
"""So many figures of about one size are a list."""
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


def may_be_a_form(rows: Sequence[SheetRow]) -> bool:
    """Of two columns. Mary Rose may be the name of a ship, or of the column of figures below it."""
    first, second = used_columns(rows)
    corner, top = rows[0].cell(first), rows[0].cell(second)
    if looks_like_a_proper_name(top):
        return len(rows) < ROWS_SAMPLED // 2
    if len(rows) > _LONGEST_FORM or is_period(top) or has_unit(top):
        return False
    labels = [row.cell(first) for row in rows[1:] if row.cell(first).casefold() != "total"]
    # Jones may pass for a plural, so below Landlord it is Rooms and Floors that show a form.
    if _PERSON.fullmatch(corner) and 2 * sum(map(_may_name_figures, labels)) > len(labels):
        return True
    if is_usual_name(corner) or all(map(is_period, labels)):
        return False
    # A form's labels are what columns are called, and its figures are of all sizes.
    digits = [sum(map(str.isdigit, row.cell(second))) for row in rows[1:]] or [0]
    if any(map(_is_usual_label, labels)) or max(digits) - min(digits) > 2:
        return True
    # One word with a capital may be anybody's name, and a few figures are alike by chance.
    is_like_a_name = top.isalpha() and top.istitle() and not _may_name_figures(top)
    return is_like_a_name and len(labels) < _FEWEST_ALIKE


def looks_like_a_proper_name(cell: str) -> bool:
    return _PROPER_NAME.fullmatch(cell) is not None and not (_names_a_column(cell) or is_period(cell))


def labelled_values(rows: Sequence[SheetRow], earlier: Sequence[str]) -> Iterator[NamedValues]:
    """`earlier` are the labels of the part of the form above, since a gap may come before a password."""
    first, *others = used_columns(rows)
    if len(others) == 3 and _are_second_labels(rows, *others):
        sides = (first, others[0]), (others[1], others[2])
        forms = [[(row, row.cell(label), row.cell(at)) for row in rows for label, at in sides]]
    elif len(rows[0].filled) > max(2, len(others)) and _are_rows_uniform(rows):
        forms = [[(row, row.cell(first), row.cell(at)) for row in rows] for at in others]
    else:
        forms = [[(row, row.cell(first), " | ".join(filter(None, row.cells[first + 1 :]))) for row in rows]]
    for fields in forms:
        names = [label.rstrip(": ") for _, label, _ in fields]
        every_name = [*names, *earlier]
        secret = _secret_labels(
            [(name, each[2]) for name, each in zip(names, fields, strict=True)], every_name
        )
        other_names = [name for name in names if name not in secret] if secret else every_name
        record, letters = NamedValues(rows[0].line, [], ()), 0
        for (row, _, value), name in zip(fields, names, strict=True):
            letters += len(name) + len(value) + len(": ; ")
            own_names = every_name if name in secret else other_names
            # A label that comes again starts the next card.
            if letters > _RECORD_LETTERS or name == names[0] or own_names is not record.names:
                if record.pairs:
                    yield record
                record, letters = NamedValues(row.line, [], own_names), len(name) + len(value)
            record.pairs.append((name, value) if value else ("", name))
        yield record


def _secret_labels(pairs: Sequence[tuple[str, str]], every_name: Sequence[str]) -> set[str]:
    """Of a form that has a password. It is empty if that is not beside its label, and so may be anywhere."""
    if not names_passwords(every_name):
        return set()
    found = [
        (name, value)
        for name, value in pairs
        if _SECRET_LABEL.search(f"{name} {value}") or names_passwords(["username", name, *value.split(" | ")])
    ]
    return {name for name, _ in found} if all(value for _, value in found) else set()


def _names_a_column(cell: str) -> bool:
    """12 High Street and Acme Trading Company end in usual names too."""
    words = cell.split()
    is_titled = len(words) > 1 and cell.istitle() and not all(map(is_usual_name, words))
    is_place_or_firm = is_titled and words[-1] in ("Street", "City", "Town", "Company", "Group")
    return is_usual_name(cell) and kind_of(cell) == "text" and not (cell[0].isdigit() or is_place_or_firm)


def _may_name_figures(cell: str) -> bool:
    return _is_usual_label(cell) or _COUNT_OR_MEASURE.search(cell) is not None


def _is_usual_label(cell: str) -> bool:
    return is_usual_name(cell) or _USUAL_LABEL.search(cell) is not None


def _are_second_labels(rows: Sequence[SheetRow], left: int, at: int, right: int) -> bool:
    """Whether most of a column's cells are labels, or words between two figures, and the rest are words."""
    rows = [row for row in rows if row.cell(at)]
    sure = sum(
        _is_label(row, at) or kind_of(row.cell(left)) == kind_of(row.cell(right)) in ("figure", "date")
        for row in rows
    )
    return 2 * sure > len(rows) and all(
        _is_label(row, at) or kind_of(row.cells[at]) == "text" for row in rows
    )


def _is_label(row: SheetRow, at: int) -> bool:
    return row.cells[at].endswith(":") or at in row.bold or _is_usual_label(row.cells[at])


def _has_bold_labels(rows: Sequence[SheetRow], first: int) -> bool:
    return all(first in row.bold for row in rows) and not any(at in rows[0].bold for at in rows[0].filled[1:])


def _are_rows_uniform(rows: Sequence[SheetRow]) -> bool:
    """Whether the values across each row are of one kind, so that each column is a record."""
    return all(len({kind_of(row.cells[at]) for at in row.filled[1:]} - {"blank"}) < 2 for row in rows)

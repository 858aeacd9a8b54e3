"""ODS, a row at a time. anydoc would give dates in the writer's locale, and no styles."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby

from grepseek.corpus.documents.document import Block, Text
from grepseek.corpus.documents.readers.allowance import CELLS_A_STEP, count_copy, spend
from grepseek.corpus.documents.readers.archive import Archive, Element, local_name
from grepseek.corpus.documents.readers.grid.rows import SheetRow
from grepseek.corpus.documents.readers.markup import PLAIN, Look, marked
from grepseek.corpus.documents.readers.office.open_styles import OpenStyles
from grepseek.corpus.documents.readers.office.sheets import (
    MOST_COLUMNS,
    Merge,
    Merges,
    cell_comment,
    sheet_blocks,
)
from grepseek.corpus.documents.readers.records import Records

_TABLE, _OFFICE = (f"{{urn:oasis:names:tc:opendocument:xmlns:{name}:1.0}}" for name in ("table", "office"))
_SHEET_NAME, _STYLE, _DEFAULT_STYLE = (
    f"{_TABLE}name",
    f"{_TABLE}style-name",
    f"{_TABLE}default-cell-style-name",
)
_COLUMNS_REPEATED, _ROWS_REPEATED = f"{_TABLE}number-columns-repeated", f"{_TABLE}number-rows-repeated"
_COLUMNS_SPANNED, _ROWS_SPANNED = f"{_TABLE}number-columns-spanned", f"{_TABLE}number-rows-spanned"
_DATE, _FORMULA = f"{_OFFICE}date-value", f"{_TABLE}formula"
_VALUES = [f"{_OFFICE}{kind}value" for kind in ("", "string-", "date-", "time-", "boolean-")]
_TIME = re.compile(r"\d:\d\d(:\d\d)?")


def open_sheet_blocks(archive: Archive, records: Records, uncalculated: list[str]) -> Iterator[Block]:
    styles = OpenStyles()
    for group in archive.elements("styles.xml", "styles") if archive.has("styles.xml") else ():
        styles.read(group)
    elements = archive.elements("content.xml", "automatic-styles", "table-column", "table-row", "shapes")
    for table, members in groupby(elements, lambda each: next(each.iterancestors("{*}table"), None)):
        if table is None:
            for group in members:
                styles.read(group)
            continue
        sheet, name = _Sheet(styles), table.get(_SHEET_NAME, "")
        yield from sheet_blocks(name, sheet.rows(members), sheet.merges, records)
        yield from sheet.notes
        if sheet.first_uncalculated:
            uncalculated.append(f"sheet {name} from row {sheet.first_uncalculated}")


class _Sheet:
    def __init__(self, styles: OpenStyles) -> None:
        self.merges: Merges = {}
        self.notes: list[Text] = []
        self.first_uncalculated = 0
        self._styles = styles
        self._column_styles: list[str] = []

    def rows(self, elements: Iterable[Element]) -> Iterator[SheetRow]:
        line = 1
        for element in elements:
            if (name := local_name(element)) == "table-row":
                times, row = _count(element, _ROWS_REPEATED), self._row(line, element)
                yield row
                # The empty rows at the end of a sheet come to a million.
                for repeat in range(1, times) if any(row.cells) else ():
                    spend(len(row.cells))
                    yield SheetRow(line + repeat, row.cells, bold=row.bold)
                line += times
            elif name == "table-column":
                times = min(_count(element, _COLUMNS_REPEATED), MOST_COLUMNS - len(self._column_styles))
                self._column_styles += [element.get(_DEFAULT_STYLE, "")] * times
            else:
                self.notes += (Text(0, self._words([each], PLAIN)) for each in element.iter("{*}p"))

    def _row(self, line: int, row: Element) -> SheetRow:
        cells, bold, at = list[str](), set[int](), 0
        for cell in row.iterchildren("{*}*"):
            settings = dict(cell.items())
            times = min(_count(settings, _COLUMNS_REPEATED), MOST_COLUMNS - at)
            if times and (len(cell) or len(settings) > 1):
                style = (
                    settings.get(_STYLE)
                    or row.get(_DEFAULT_STYLE)
                    or "".join(self._column_styles[at : at + 1])
                )
                look = self._styles.look("table-cell", style, PLAIN)
                if text := self._text(line, at, cell, settings, look):
                    if times > 1 or at > len(cells):
                        count_copy(len(text) * times)
                        spend(times + (at - len(cells)) // CELLS_A_STEP)
                        cells += [""] * (at - len(cells))
                    cells += [text] * times
                    bold.update(range(at, at + times) if look.is_bold else ())
                    if _COLUMNS_SPANNED in settings or _ROWS_SPANNED in settings:
                        columns = range(at, min(at + _count(settings, _COLUMNS_SPANNED), MOST_COLUMNS))
                        last_line = line + _count(settings, _ROWS_SPANNED) - 1
                        self.merges.setdefault(line, []).append(Merge(columns, last_line))
            at += times
        return SheetRow(line, cells, bold=bold)

    def _text(self, line: int, at: int, cell: Element, settings: dict[str, str], look: Look) -> str:
        paragraphs = []
        for child in cell.iterchildren("{*}*"):
            if child.tag.endswith("}p"):
                paragraphs.append(child)
            elif words := self._words(child.iter("{*}p"), PLAIN):
                is_comment = local_name(child) == "annotation"
                self.notes.append(cell_comment(line, at, words) if is_comment else Text(line, words))
        if _DATE in settings:
            date, _, time = settings[_DATE].partition("T")
            shown = _TIME.search(self._words(paragraphs, PLAIN))
            return marked([(f"{date} {time[: 8 if shown[1] else 5] or '00:00'}" if shown else date, look)])
        if paragraphs:
            return self._words(paragraphs, look)
        value = next((settings[name] for name in _VALUES if name in settings), None)
        if value is None and _FORMULA in settings:
            self.first_uncalculated = self.first_uncalculated or line
        return marked([(value or "", look)])

    def _words(self, paragraphs: Iterable[Element], look: Look) -> str:
        return " ".join(
            [
                marked(self._styles.runs(each, look)) if len(each) or look.is_struck else each.text or ""
                for each in paragraphs
            ]
        )


def _count(settings: Element | dict[str, str], name: str) -> int:
    return max(int(settings.get(name, 1)), 1)

"""Excel 2003's workbook in one XML file, which many programs export under the name of an XLS."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import groupby

from lxml import etree

from grepseek.corpus.documents.document import Block, Document, Text, Unreadable
from grepseek.corpus.documents.readers.allowance import CELLS_A_STEP, spend
from grepseek.corpus.documents.readers.archive import Element, attribute, local_name
from grepseek.corpus.documents.readers.grid.rows import SheetRow
from grepseek.corpus.documents.readers.markup import PLAIN, Look, marked
from grepseek.corpus.documents.readers.office.number_formats import Display, display_of, plain
from grepseek.corpus.documents.readers.office.sheets import (
    MOST_COLUMNS,
    Merge,
    Merges,
    cell_comment,
    sheet_blocks,
)
from grepseek.corpus.documents.readers.records import Records

_NAMED_FORMATS = {"Percent": "0.00%", "Fixed": "0.00", "Standard": "#,##0.00"}

_Styles = dict[str, tuple[Look, Display]]


def read_excel_xml(document: Document) -> Iterator[Block]:
    records, styles = Records(document.fields), _Styles()
    with document.path.open("rb") as file:
        parsed = etree.iterparse(file, tag=("{*}Style", "{*}Row"), resolve_entities=False, no_network=True)
        try:
            for sheet, elements in groupby((each for _, each in parsed), _sheet_of):
                if sheet is None:
                    styles.update((_setting(each, "ID"), _style(each)) for each in elements)
                    continue
                merges: Merges = {}
                notes: list[Text] = []
                rows = _rows(elements, styles, merges, notes)
                yield from sheet_blocks(_setting(sheet, "Name"), rows, merges, records)
                yield from notes
        except etree.XMLSyntaxError as error:
            raise Unreadable(f"it is broken ({error})") from None
    records.check_fields()


def _sheet_of(element: Element) -> Element | None:
    return next(element.iterancestors("{*}Worksheet"), None)


def _setting(element: Element | None, name: str) -> str:
    return "" if element is None else attribute(element, name) or element.get(name, "")


def _style(style: Element) -> tuple[Look, Display]:
    font, code = style.find("{*}Font"), _setting(style.find("{*}NumberFormat"), "Format")
    look = Look(_setting(font, "StrikeThrough") == "1", is_bold=_setting(font, "Bold") == "1")
    code = _NAMED_FORMATS.get(code, code)
    return look, display_of(code) if "0" in code else plain


def _rows(
    elements: Iterable[Element], styles: _Styles, merges: Merges, notes: list[Text]
) -> Iterator[SheetRow]:
    line = 0
    for row in elements:
        line, cells, bold = int(_setting(row, "Index") or line + 1), list[str](), set[int]()
        for cell in row.iterchildren("{*}Cell"):
            at = int(_setting(cell, "Index") or len(cells) + 1) - 1
            across, down = (int(_setting(cell, name) or 0) for name in ("MergeAcross", "MergeDown"))
            if not 0 <= at <= at + across < MOST_COLUMNS:
                raise Unreadable(f"it is broken: row {line} has a cell outside the sheet")
            look, display = styles.get(_setting(cell, "StyleID") or _setting(row, "StyleID"), (PLAIN, plain))
            cells += [""] * (at + across + 1 - len(cells))
            cells[at] = _text(cell.find("{*}Data"), look, display)
            if look.is_bold:
                bold.add(at)
            if across or down:
                merges.setdefault(line, []).append(Merge(range(at, at + across + 1), line + down))
            notes += [cell_comment(line, at, "".join(each.itertext())) for each in cell.iter("{*}Comment")]
        spend(1 + len(row) + len(cells) // CELLS_A_STEP)
        yield SheetRow(line, cells, bold=bold)
        line += int(_setting(row, "Span") or 0)
        row.clear()


def _text(data: Element | None, look: Look, display: Display) -> str:
    if data is None:
        return ""
    runs = [(data.text or "", look)]
    for child in data.iterchildren("{*}*"):
        is_struck = any(local_name(each) == "S" for each in child.iter())
        runs += [("".join(child.itertext()), Look(is_struck)), (child.tail or "", look)]
    kind, text = _setting(data, "Type"), runs[0][0]
    if kind == "DateTime":
        text = (
            text.removesuffix(".000").removesuffix("T00:00:00").removeprefix("1899-12-31T").replace("T", " ")
        )
    elif kind == "Boolean":
        text = "TRUE" if text == "1" else "FALSE"
    elif kind == "Number":
        with suppress(ValueError, ArithmeticError):
            text = display(float(text))
    return marked([(text, look), *runs[1:]])

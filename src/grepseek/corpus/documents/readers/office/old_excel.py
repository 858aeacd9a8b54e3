"""XLS, by xlrd. anydoc would leave out hidden sheets, and give neither line numbers nor strikes."""

import io
from collections.abc import Iterator
from itertools import pairwise

import xlrd

from grepseek.corpus.documents.document import Block, Document, Unreadable
from grepseek.corpus.documents.readers.allowance import CELLS_A_STEP, count_copy, spend
from grepseek.corpus.documents.readers.archive import ENCRYPTED
from grepseek.corpus.documents.readers.grid.rows import SheetRow
from grepseek.corpus.documents.readers.markup import Look, marked
from grepseek.corpus.documents.readers.office.number_formats import BUILT_IN, Display, display_of, plain
from grepseek.corpus.documents.readers.office.sheets import Merge, Merges, cell_comment, sheet_blocks
from grepseek.corpus.documents.readers.records import Records


def read_bare_workbook(document: Document) -> Iterator[Block]:
    """Excel 4 had no container, and some programs still export so."""
    return workbook_blocks(document, document.path.read_bytes())


def workbook_blocks(document: Document, stream: bytes) -> Iterator[Block]:
    try:
        book = xlrd.open_workbook(
            file_contents=stream,
            formatting_info=True,
            on_demand=True,
            ragged_rows=True,
            logfile=io.StringIO(),
        )
    except xlrd.XLRDError as error:
        raise Unreadable(ENCRYPTED if "encrypted" in str(error) else f"it is broken ({error})") from None
    records, cells = Records(document.fields), _Cells(book)
    for at in range(book.nsheets):
        sheet = book.sheet_by_index(at)
        merges: Merges = {}
        for top, bottom, left, right in sheet.merged_cells:
            merges.setdefault(top + 1, []).append(Merge(range(left, right), bottom))
        yield from sheet_blocks(sheet.name, cells.rows(sheet), merges, records)
        for (row, column), note in sheet.cell_note_map.items():
            yield cell_comment(row + 1, column, note.text)
        book.unload_sheet(at)
    records.check_fields()


class _Cells:
    def __init__(self, book: xlrd.Book) -> None:
        self._fonts = [Look(bool(font.struck_out), is_bold=font.weight >= 600) for font in book.font_list]
        codes = {key: each.format_str for key, each in book.format_map.items() if each.format_str}
        # The formats that Excel has built in depend on the locale, and xlrd gives America's.
        codes |= {
            key: code
            for key, code in BUILT_IN.items()
            if book.biff_version >= 50 and "$" in codes.get(key, "$")
        }
        displays = {key: display_of(code, from_1904=bool(book.datemode)) for key, code in codes.items()}
        self._styles: dict[int, tuple[Look, Display]] = {
            at: (self._font(style.font_index), displays.get(style.format_key, plain))
            for at, style in enumerate(book.xf_list)
        }

    def rows(self, sheet: xlrd.sheet.Sheet) -> Iterator[SheetRow]:
        for row in range(sheet.nrows):
            cells, bold = [""] * sheet.row_len(row), set()
            spend(1 + len(cells) // CELLS_A_STEP)
            for at, (kind, value) in enumerate(zip(sheet.row_types(row), sheet.row_values(row), strict=True)):
                if value == "":
                    continue
                look, display = self._styles.get(sheet.cell_xf_index(row, at), (Look(), plain))
                if look.is_bold:
                    bold.add(at)
                text = _text(kind, value, display)
                if runs := sheet.rich_text_runlist_map.get((row, at)):
                    starts = [
                        (0, look),
                        *((start, self._font(font)) for start, font in runs),
                        (len(text), look),
                    ]
                    text = marked((text[start:end], each) for (start, each), (end, _) in pairwise(starts))
                elif look.is_struck:
                    text = marked([(text, look)])
                cells[at] = text
            count_copy(sum(map(len, cells)))
            yield SheetRow(row + 1, cells, bold=bold)

    def _font(self, index: int) -> Look:
        return self._fonts[index] if index < len(self._fonts) else Look()


def _text(kind: int, value: str | float, display: Display) -> str:
    if isinstance(value, str):
        return value
    if kind == xlrd.XL_CELL_BOOLEAN:
        return "TRUE" if value else "FALSE"
    if kind == xlrd.XL_CELL_ERROR:
        return str(xlrd.error_text_from_code.get(int(value), "#N/A"))
    try:
        return display(value)
    except (ValueError, ArithmeticError):
        return plain(value)

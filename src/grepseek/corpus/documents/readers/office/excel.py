"""XLSX, a row at a time. Hidden sheets, rows and columns are read too, since a filter hides rows."""

import re
import zipfile
import zlib
from array import array
from collections.abc import Iterator
from contextlib import suppress
from functools import cache

from grepseek.corpus.documents.document import Block, Document, Text, Unreadable
from grepseek.corpus.documents.readers.allowance import CELLS_A_STEP, count_copy, spend
from grepseek.corpus.documents.readers.archive import Archive, Element, Relationship, attribute, unread_parts
from grepseek.corpus.documents.readers.grid.rows import SheetRow
from grepseek.corpus.documents.readers.markup import PLAIN, STRUCK, Look, marked
from grepseek.corpus.documents.readers.office.number_formats import BUILT_IN, Display, display_of, plain
from grepseek.corpus.documents.readers.office.sheets import (
    MOST_COLUMNS,
    Merge,
    Merges,
    cell_comment,
    no_saved_values,
    sheet_blocks,
)
from grepseek.corpus.documents.readers.records import Records

MOST_STRINGS_MB = 250
"""Of the text that cells share, which is in memory throughout."""

_ESCAPE = re.compile(r"_x([0-9A-Fa-f]{4})_")
_AREA = re.compile(r"\$?([A-Za-z]+)\$?(\d{1,9})(?::\$?([A-Za-z]+)\$?(\d{1,9}))?")
_AFTER_THE_ROWS = re.compile(rb"""(mergeCell|autoFilter)\s[^<>]{0,200}?\bref=["']([\w$:]+)["']""")
_CHUNK_BYTES, _LONGEST_TAG = 1 << 20, 300
_LONG_STRING = 200
"""Shorter ones are not counted as copies, which saves time. The steps of their cells bound them."""


def read_xlsx(document: Document) -> Iterator[Block]:
    records, problems = Records(document.fields), []
    with Archive(document.path) as archive:
        book = _Workbook(archive)
        inside: list[Relationship] = []
        for name, part in book.sheets:
            try:
                links = list(archive.links(part).values())
                inside += links
                merges, headers = _layout(archive, part, links)
                yield from sheet_blocks(name, book.rows(name, part, headers), merges, records)
                yield from _notes(archive, links)
            except Unreadable as cause:
                problems.append(f"sheet {name}: {cause}")
    problems += [no_saved_values(book.uncalculated), unread_parts(inside)]
    document.problem = "; ".join(filter(None, problems))
    records.check_fields()


class _Workbook:
    def __init__(self, archive: Archive) -> None:
        self._archive = archive
        self.uncalculated: list[str] = []
        self.sheets: list[tuple[str, str]] = []
        main = archive.main_part("xl/workbook.xml")
        links, from_1904 = archive.links(main), False
        for element in archive.elements(main, "sheet", "workbookPr"):
            if link := links.get(attribute(element, "id")):
                self.sheets.append((element.get("name"), link.part))
            from_1904 |= element.get("date1904") in ("1", "true")
        if not self.sheets:
            raise Unreadable("it has no sheets, so it is broken or not a workbook")
        # As objects, millions of short strings would take several times their size.
        self._strings, self._ends = bytearray(), array("I", [0])
        self._displays: dict[str, Display] = {}
        self._looks: dict[str | None, Look] = {}
        """Of the styles that are bold or struck out."""
        for kind, part in links.values():
            if kind == "sharedStrings" and archive.has(part):
                self._read_strings(part)
            elif kind == "styles" and archive.has(part):
                self._read_styles(part, from_1904)

    def rows(self, sheet: str, part: str, headers: dict[int, set[int]]) -> Iterator[SheetRow]:
        number, uncalculated, looks = 0, False, self._looks
        # What follows the rows is asked for too, only so that it does not pile up.
        for row in self._archive.elements(part, "row", "hyperlink", "mergeCell", "conditionalFormatting"):
            if not row.tag.endswith("row"):
                continue
            number = int(row.get("r") or number + 1)
            cells: list[str] = []
            bold = headers.get(number) or set()
            for cell in row.iterchildren("{*}c"):
                address = cell.get("r")
                if address and (gap := _column(address.rstrip("0123456789")) - len(cells)) > 0:
                    cells += [""] * gap
                    # One cell in the last column makes thousands of empty ones.
                    spend(gap // CELLS_A_STEP)
                text = self._text(cell) if len(cell) else ""
                if looks and text and (look := looks.get(cell.get("s"))):
                    if look.is_bold:
                        bold.add(len(cells))
                    # In a cell that is partly struck out, the style is only that of its first run.
                    if look.is_struck and STRUCK not in text:
                        text = marked([(text, look)])
                cells.append(text or "")
                if text is None and not uncalculated:
                    uncalculated = True
                    self.uncalculated.append(f"sheet {sheet} from row {number}")
            yield SheetRow(number, cells, bold=bold)

    def _text(self, cell: Element) -> str | None:
        """None for a formula that was never calculated."""
        kind, last = cell.get("t"), cell[-1]
        if kind == "inlineStr":
            return _rich_text(cell)
        value: str | None = last.text if last.tag.endswith("}v") else cell.findtext("{*}v")
        if not value:
            return None if kind != "str" and cell.find("{*}f") is not None else ""
        if kind == "s":
            at = int(value)
            start, end = self._ends[at], self._ends[at + 1]
            if end - start > _LONG_STRING:
                count_copy(end - start)
            return self._strings[start:end].decode()
        if kind == "b":
            return "TRUE" if value in ("1", "true") else "FALSE"
        if kind not in (None, "n"):
            return value.removesuffix("T00:00:00") if kind == "d" else value
        try:
            return self._displays.get(cell.get("s", "0"), plain)(float(value))
        except (ValueError, ArithmeticError):
            return value

    def _read_strings(self, part: str) -> None:
        for item in self._archive.elements(part, "si"):
            self._strings += _rich_text(item).encode(errors="ignore")
            self._ends.append(len(self._strings))
            if len(self._strings) > MOST_STRINGS_MB * 10**6:
                raise Unreadable(f"the text of its cells is past the limit of {MOST_STRINGS_MB} MB")

    def _read_styles(self, part: str, from_1904: bool) -> None:
        codes = dict(BUILT_IN)
        display = cache(lambda code: display_of(code, from_1904=from_1904))
        fonts: list[Look] = []
        for element in self._archive.elements(part, "numFmt", "font", "xf"):
            group, number = element.getparent().tag, int(element.get("numFmtId", 0))
            if group.endswith("numFmts"):
                codes[number] = element.get("formatCode", "")
            elif group.endswith("fonts"):
                fonts.append(_look(element))
            elif group.endswith("cellXfs"):
                style, font = str(len(self._displays)), int(element.get("fontId", 0))
                self._displays[style] = display(codes[number]) if number in codes else plain
                if font < len(fonts) and fonts[font] != PLAIN:
                    self._looks[style] = fonts[font]


def _layout(archive: Archive, part: str, links: list[Relationship]) -> tuple[Merges, dict[int, set[int]]]:
    """A sheet's merged cells, and the columns of each line that heads a declared table or a filter."""
    merges: Merges = {}
    headers: dict[int, set[int]] = {}
    areas = _areas_after_the_rows(archive, part)
    for table in (link.part for link in links if link.kind == "table" and archive.has(link.part)):
        for each in archive.elements(table, "table"):
            if each.get("headerRowCount") != "0":
                areas["table", each.get("ref", "")] = None
    for kind, area in areas:
        if found := _AREA.fullmatch(area):
            columns = range(_column(found[1]), _column(found[3] or found[1]) + 1)
            if kind != "mergeCell":
                spend(len(columns))
                headers.setdefault(int(found[2]), set()).update(columns)
            elif columns:
                merges.setdefault(int(found[2]), []).append(Merge(columns, int(found[4] or found[2])))
    return merges, headers


def _areas_after_the_rows(archive: Archive, part: str) -> dict[tuple[str, str], None]:
    """They are needed before the rows. A search of the bytes takes a fiftieth of the time of parsing them."""
    areas: dict[tuple[str, str], None] = {}
    name, held = next((name for name in archive.namelist() if name.casefold() == part.casefold()), ""), b""
    # Whatever is wrong with the part is said when its rows are read.
    with suppress(KeyError, zipfile.BadZipFile, zlib.error), archive.open(name) as file:
        while chunk := file.read(_CHUNK_BYTES):
            held = held[-_LONGEST_TAG:] + chunk
            if b"mergeCell" in held or b"autoFilter" in held:
                found = _AFTER_THE_ROWS.findall(held)
                spend(len(found))
                areas.update(((kind.decode(), area.decode()), None) for kind, area in found)
    return areas


def _notes(archive: Archive, links: list[Relationship]) -> Iterator[Text]:
    """A sheet's comments and text boxes."""
    for kind, part in links:
        if kind == "comments":
            for each in archive.elements(part, "comment"):
                found = _AREA.match(each.get("ref", "")) or ("", "A", "1")
                yield cell_comment(int(found[2]), _column(found[1]), _rich_text(each))
        elif kind == "drawing":
            yield from (Text(0, _rich_text(paragraph)) for paragraph in archive.elements(part, "p"))


def _rich_text(element: Element) -> str:
    """Without the reading aids of Japanese words."""
    if len(element) == 1 and element[0].tag.endswith("}t"):
        text = element[0].text or ""
    else:
        runs = [run for run in element.iter("{*}t") if not run.getparent().tag.endswith("rPh")]
        text = marked([(run.text or "", _look(run.getprevious())) for run in runs])
    return _ESCAPE.sub(lambda found: chr(int(found[1], 16)), text) if "_x" in text else text


def _look(font: Element | None) -> Look:
    """Of a font, or of the properties of a run."""
    if font is None:
        return PLAIN
    is_struck, is_bold = (
        (found := font.find(tag)) is not None and found.get("val") not in ("0", "false")
        for tag in ("{*}strike", "{*}b")
    )
    return Look(is_struck, is_bold=is_bold)


@cache
def _column(letters: str) -> int:
    """From 0."""
    number = 0
    # Four letters are already past the last column.
    for letter in letters[:4].upper():
        number = 26 * number + ord(letter) - ord("A") + 1
    return min(number, MOST_COLUMNS) - 1

"""XLSX, a row at a time. Hidden sheets, rows and columns are read too, since a filter hides rows."""

import re
from array import array
from collections.abc import Iterable, Iterator
from functools import cache

from grepseek.base import CsvRow
from grepseek.corpus.documents.document import Block, Document, Heading, Section, Text, Unreadable, some_names
from grepseek.corpus.documents.readers.allowance import CELLS_A_STEP, count_copy, spend
from grepseek.corpus.documents.readers.archive import Archive, Element, Relationship, attribute, unread_parts
from grepseek.corpus.documents.readers.markup import comment
from grepseek.corpus.documents.readers.office.number_formats import BUILT_IN, Display, display_of, plain
from grepseek.corpus.documents.readers.records import Records

MOST_STRINGS_MB = 250
"""Of the text that cells share, which is in memory throughout."""

_ESCAPE = re.compile(r"_x([0-9A-Fa-f]{4})_")
_MOST_COLUMNS = 16_384
_LONGEST_FORMAT = 255
"""As in Excel. A format is worked through for every cell that has it."""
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
                yield from _sheet_blocks(name, book.rows(name, part), records)
                yield from _notes(archive, links)
            except Unreadable as cause:
                problems.append(f"sheet {name}: {cause}")
    if book.uncalculated:
        cells = some_names(book.uncalculated)
        problems.append(f"formulas with no saved value, in {cells}; open it in a spreadsheet and save it")
    document.problem = "; ".join(filter(None, [*problems, unread_parts(inside)]))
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
        for kind, part in links.values():
            if kind == "sharedStrings" and archive.has(part):
                self._read_strings(part)
            elif kind == "styles" and archive.has(part):
                self._read_styles(part, from_1904)

    def rows(self, sheet: str, part: str) -> Iterator[CsvRow]:
        number, uncalculated = 0, False
        # What follows the rows is asked for too, only so that it does not pile up.
        for row in self._archive.elements(part, "row", "hyperlink", "mergeCell", "conditionalFormatting"):
            if not row.tag.endswith("row"):
                continue
            number = int(row.get("r") or number + 1)
            cells: list[str] = []
            for cell in row.iterchildren("{*}c"):
                address = cell.get("r")
                if address and (gap := _column(address.rstrip("0123456789")) - len(cells)) > 0:
                    cells += [""] * gap
                    # One cell in the last column makes thousands of empty ones.
                    spend(gap // CELLS_A_STEP)
                text = self._text(cell) if len(cell) else ""
                cells.append(text or "")
                if text is None and not uncalculated:
                    uncalculated = True
                    self.uncalculated.append(f"sheet {sheet} from row {number}")
            yield CsvRow(number, cells)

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
        for element in self._archive.elements(part, "numFmt", "xf"):
            group, number = element.getparent().tag, int(element.get("numFmtId", 0))
            if group.endswith("numFmts"):
                codes[number] = element.get("formatCode", "")[:_LONGEST_FORMAT]
            elif group.endswith("cellXfs"):
                self._displays[str(len(self._displays))] = (
                    display(codes[number]) if number in codes else plain
                )


def _sheet_blocks(name: str, rows: Iterable[CsvRow], records: Records) -> Iterator[Block]:
    """Its rows are records, as those of a CSV file are."""
    yield Section({"sheet": name} if name else {})
    has_heading = not name
    for block in records.of_rows((row for row in rows if any(map(str.strip, row.cells))), level=2):
        if not has_heading:
            has_heading = True
            yield Heading(0, name)
        yield block


def _notes(archive: Archive, links: list[Relationship]) -> Iterator[Text]:
    """A sheet's comments and text boxes."""
    for kind, part in links:
        if kind == "comments":
            for each in archive.elements(part, "comment"):
                address = each.get("ref", "")
                row = re.search(r"\d+", address)
                text = _rich_text(each).replace("\n", " ")
                yield Text(int(row[0]) if row else 0, f"{comment('', text)} (on {address})")
        elif kind == "drawing":
            yield from (Text(0, _rich_text(paragraph)) for paragraph in archive.elements(part, "p"))


def _rich_text(element: Element) -> str:
    """Without the reading aids of Japanese words."""
    runs = element.iter("{*}t")
    text = "".join([run.text or "" for run in runs if not run.getparent().tag.endswith("rPh")])
    return _ESCAPE.sub(lambda found: chr(int(found[1], 16)), text) if "_x" in text else text


@cache
def _column(letters: str) -> int:
    """From 0."""
    number = 0
    # Four letters are already past the last column.
    for letter in letters[:4].upper():
        number = 26 * number + ord(letter) - ord("A") + 1
    return min(number, _MOST_COLUMNS) - 1

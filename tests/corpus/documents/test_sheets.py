"""Sheets as people lay them out. No value may stand under a wrong name."""

import datetime

import openpyxl
import pytest
import xlwt
from odf import opendocument, style, table, text
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.styles import Font
from openpyxl.worksheet.cell_range import CellRange
from openpyxl.worksheet.table import Table

from tests.folders import saved


def cells(layout):
    """Slashes part the rows, and bars the cells. A star makes a cell bold, and a tilde strikes it out."""
    for row, line in enumerate(layout.split("/")):
        for column, cell in enumerate(line.split("|")):
            if value := cell.lstrip("*~"):
                yield row, column, int(value) if value.isdecimal() else value, cell[0] == "*", cell[0] == "~"


def xlsx(layout, merges=()):
    book = openpyxl.Workbook()
    for row, column, value, is_bold, is_struck in cells(layout):
        book.active.cell(row + 1, column + 1, value).font = Font(bold=is_bold, strike=is_struck)
    for area in merges:
        book.active.merge_cells(area)
    return saved(book)


def xls(layout, merges=()):
    sheet = (book := xlwt.Workbook()).add_sheet("Sheet", cell_overwrite_ok=True)
    for area in map(CellRange, merges):
        sheet.merge(area.min_row - 1, area.max_row - 1, area.min_col - 1, area.max_col - 1)
    for row, column, value, is_bold, is_struck in cells(layout):
        sheet.write(row, column, value, xlwt.easyxf(f"font: bold {is_bold}, struck_out {is_struck}"))
    return saved(book)


def ods(layout, merges=()):
    book, sheet = opendocument.OpenDocumentSpreadsheet(), table.Table(name="Sheet")
    book.spreadsheet.addElement(sheet)
    for name, properties in [("*", {"fontweight": "bold"}), ("~", {"textlinethroughstyle": "solid"})]:
        book.automaticstyles.addElement(each := style.Style(name=f"s{ord(name)}", family="table-cell"))
        each.addElement(style.TextProperties(**properties))
    sizes = {(area.min_row, area.min_col): area.size for area in map(CellRange, merges)}
    for row, line in enumerate(layout.split("/"), 1):
        sheet.addElement(made := table.TableRow())
        for column, value in enumerate(line.split("|"), 1):
            made.addElement(cell := table.TableCell(stylename=f"s{ord(value[:1] or ' ')}"))
            cell.addElement(text.P(text=value.lstrip("*~")))
            for unit, size in sizes.get((row, column), {}).items():
                cell.setAttribute(f"number{unit}spanned", size)
    sheet.addElement(rest := table.TableRow(numberrowsrepeated=1_000_000))
    rest.addElement(table.TableCell(numbercolumnsrepeated=16_384))
    return saved(book)


def texts(passages):
    return [each[1].removeprefix("[§ Sheet]\n").replace("[§ Sheet > ", "[§ ") for each in passages]


SALES = "Product|Units sold/Tea|12/Pie|30/"
SOLD = ["Product: Tea; Units sold: 12", "Product: Pie; Units sold: 30"]
FARM = ["Farm: Hollow; Yield Spring: 31; Yield Autumn: 47"]
LAYOUTS = {
    "Farm|Yield|/|Spring|Autumn/Hollow|31|47": FARM,
    "Farm|Yield|Yield/Farm|Spring|Autumn/Hollow|31|47": FARM,
    "|Yield||/Farm|Spring|Autumn|Acres/Hollow|31|47|200": [f"{FARM[0]}; Acres: 200"],
    "||2023|||2024|/Item|Low|Mid|Top|Low|Mid|Top|All/Tea|1|2|3|4|5|6|21": [
        "Item: Tea; 2023 Low: 1; 2023 Mid: 2; 2023 Top: 3; 2024 Low: 4; 2024 Mid: 5; 2024 Top: 6; All: 21"
    ],
    "Tenant|Ann Lee/Rent|1200": ["Tenant: Ann Lee; Rent: 1200"],
    "Mieter|Jan/Miete|1200/Beginn|2024-01-01": ["Mieter: Jan; Miete: 1200; Beginn: 2024-01-01"],
    "Policy:|AB-1||Insurer:|Acme/Premium:|420||Excess:|100": [
        "Policy: AB-1; Insurer: Acme; Premium: 420; Excess: 100"
    ],
    "Tenant|Ann Lee|Bob Ray/Rent|1200|900": ["Tenant: Ann Lee; Rent: 1200", "Tenant: Bob Ray; Rent: 900"],
    "Vessel|Mary Rose/Berth|12/Tonnage|700": ["Vessel | Mary Rose\nBerth | 12\nTonnage | 700"],
    "Item|Cost/Rent|1200//Total|1200": ["Item: Rent; Cost: 1200", "Item: Total; Cost: 1200"],
    SALES + "Employee|Salary/Ann|52000": [*SOLD, "Employee: Ann; Salary: 52000"],
    SALES + "/Staff/Fahrer|Gehalt/Ann|52000": [*SOLD, "[§ Staff]\nFahrer: Ann; Gehalt: 52000"],
    SALES + "Name|Role|Pay/Ann|Cook|52000": [*SOLD, "Name: Ann; Role: Cook; Pay: 52000"],
    SALES + "Fahrer|Strecke/Ann|52000": [*SOLD, "Fahrer | Strecke\nAnn | 52000"],
    SALES + "Player|Tries/Ann|14/Bob|8": [*SOLD, "Player | Tries\nAnn | 14\nBob | 8"],
    "Item|Sold|Price/Nut|30|2/Bolt|40|3/Player|Tries|Assists/Ann|12|4": [
        "Item: Nut; Sold: 30; Price: 2",
        "Item: Bolt; Sold: 40; Price: 3",
        "Player | Tries | Assists\nAnn | 12 | 4",
    ],
    "Ann||300/Bob|300|/Cy|20|25": ["Ann | | 300", "Bob | 300", "Cy; 20; 25"],
    "||Budget|Actual/Sales|Travel|10|12/IT|Meals||9": [
        "Sales; Travel; Budget: 10; Actual: 12",
        "IT; Meals; Actual: 9",
    ],
    "Landlord|Smith/Rooms|4/Bathrooms|2": ["Landlord | Smith\nRooms | 4\nBathrooms | 2"],
    "Landlord|Jones/Rooms|4/Bathrooms|2": ["Landlord | Jones\nRooms | 4\nBathrooms | 2"],
    "Name|Smith/Rooms|4/Bathrooms|2": ["Name | Smith\nRooms | 4\nBathrooms | 2"],
    "Mieter|Müller/Zimmer|4/Bäder|2": ["Mieter: Müller; Zimmer: 4; Bäder: 2"],
    "Kapitän|Müller/Kabinen|4/Masten|2": ["Kapitän | Müller\nKabinen | 4\nMasten | 2"],
    "Ann||300/Bob||200": ["Ann | | 300", "Bob | | 200"],
    "Obst|Menge/Apfel|4/Birne|2": ["Obst: Apfel; Menge: 4", "Obst: Birne; Menge: 2"],
    "Sample|Mass|Volume/blank|ND|ND/A|1|3": [
        "Sample: blank; Mass: ND; Volume: ND",
        "Sample: A; Mass: 1; Volume: 3",
    ],
    "Fruit|kg/Fig|4/Pear|2": ["Fruit: Fig; kg: 4", "Fruit: Pear; kg: 2"],
    SALES + "/Ann|52000/Bob|48000": [*SOLD, "Ann | 52000\nBob | 48000"],
    SALES + "Jam|sold out/Fig|7": [
        *SOLD,
        "Product: Jam; Units sold: sold out",
        "Product: Fig; Units sold: 7",
    ],
    "Name|Jan|Feb/Ann|10|20/Bob|11|21/Cy|Sick|Leave/Di|12|22": [
        "Name: Ann; Jan: 10; Feb: 20",
        "Name: Bob; Jan: 11; Feb: 21",
        "Cy | Sick | Leave\nDi | 12 | 22",
    ],
    SALES + "Jam|No/Fig|7": [*SOLD, "Product: Jam; Units sold: No", "Product: Fig; Units sold: 7"],
    "Plan|Basic|Pro/Support|Email|Phone/Price|10|20/Seats|1|5/SSO|No|Yes/Storage|5|50": [
        "Plan: Basic; Support: Email; Price: 10; Seats: 1; SSO: No; Storage: 5",
        "Plan: Pro; Support: Phone; Price: 20; Seats: 5; SSO: Yes; Storage: 50",
    ],
    "name|value/Kind|clip/Metal|steel/Day of sale|2007-01-01/Grams|9": [
        "name: Kind; value: clip",
        "name: Metal; value: steel",
        "name: Day of sale; value: 2007-01-01",
        "name: Grams; value: 9",
    ],
    SALES + "/Ages/Ann|42/Bob|39": [*SOLD, "Ages\nAnn | 42\nBob | 39"],
    "Car|Volvo/Mileage|42000/Doors|5": ["Car | Volvo\nMileage | 42000\nDoors | 5"],
    "Tenant|Ann Lee|Landlord|Bob Ray/Rent|12|Deposit|24/Start|2024-01-01|End|2025-01-01/Rooms|3|Floor|2": [
        "Tenant: Ann Lee; Landlord: Bob Ray; Rent: 12; Deposit: 24; Start: 2024-01-01; End: 2025-01-01; "
        "Rooms: 3; Floor: 2"
    ],
    "Product|Units sold||Name|Pay/Tea|12||Ann|52000/Pie|30|||": [*SOLD, "Name: Ann; Pay: 52000"],
    "Work|Price|Amount/Paint|10|20/|VAT|4": ["Work: Paint; Price: 10; Amount: 20", "VAT; Amount: 4"],
    "Account|1234/Branch|Leeds//Date|In|Out/2024-01-02||300": [
        "[§ Account: 1234; Branch: Leeds]\nDate: 2024-01-02; Out: 300"
    ],
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_value_has_its_own_name_or_none(read, layout):
    assert texts(read("a.xlsx", xlsx(layout))[0]) == LAYOUTS[layout]
    assert texts(read("a.csv", layout.replace("/", "\n").replace("|", ","))[0]) == LAYOUTS[layout]


@pytest.mark.parametrize(
    "layout",
    [
        "Traffic|Pence/Cart|2/Drover|5",
        "Bird|Sightings/Wren|4/Owl|2",
        "Room|Capacity/Hall|40/Attic|12",
        "Landlord|Flats/Smith|4/Patel|2",
        "Name|Handicap/Ann|4/Bob|2",
        "Item|Leftover/Apples|4/Pears|2",
        "fruit|eaten/fig|4/pear|2",
        "Dog|Walks per day/Rex|4/Fido|2",
        "Monat|Regen/Jan|4/Feb|2",
        "Fahrer|Strecke/Ann|400/Bob|200/Cy|300/Di|120/Ed|90",
    ],
)
def test_a_short_table_of_two_columns_keeps_its_names(read, layout):
    (left, right), *rows = (row.split("|") for row in layout.split("/"))
    expected = [f"{left}: {label}; {right}: {figure}" for label, figure in rows]
    assert texts(read("a.xlsx", xlsx(layout))[0]) == expected


@pytest.mark.parametrize("make", [xlsx, xls, ods])
def test_merged_bold_and_struck_cells_read_alike_in_every_format(read, make):
    layout = "/Depot|Tool|Lent|/||Spring|Autumn/North|Saw|3|~900/|Axe|5|//*Boiler|Vaillant/*Fitter|Tom"
    passages, problem = read(
        f"a.{make.__name__}", make(layout, ["A2:A3", "B2:B3", "C2:D2", "A4:A5", "C5:D5"])
    )
    assert texts(passages) == [
        "Depot: North; Tool: Saw; Lent Spring: 3; Lent Autumn: ~~900~~",
        "Depot: North; Tool: Axe; Lent Spring / Lent Autumn: 5",
        "Boiler: Vaillant; Fitter: Tom",
    ]
    assert ([each[2:] for each in passages], problem) == ([("Sheet", 4), ("Sheet", 5), ("Sheet", 7)], "")


@pytest.mark.parametrize(
    ("layout", "rest"),
    [
        ("*Item|*Cost/Tea|12/Pie|30/Employee|Salary/Ann|52000", "Employee | Salary\nAnn | 52000"),
        (
            "*Name|*Mon|*Tue/Ann|Early|Late/Bob|Late|Off/Week 2|Thu|Fri/Ann|Off|Early",
            "Week 2 | Thu | Fri\nAnn | Off | Early",
        ),
    ],
)
def test_a_plain_row_ends_a_bold_header_but_does_not_replace_it(read, layout, rest):
    assert texts(read("a.xlsx", xlsx(layout))[0])[2:] == [rest]


def test_a_group_may_stop_short_of_its_last_merged_column(read):
    layout = "Account|Balance||/|Opening|Ending|/Bank|1000|800|/Cash|50|40|"
    passages, _ = read("a.xlsx", xlsx(layout, ["A1:A2", "B1:C1", "C2:D2", "C3:D3", "C4:D4"]))
    assert texts(passages)[0] == "Account: Bank; Balance Opening: 1000; Balance Ending: 800"


def test_a_form_loses_only_its_secrets(read):
    layout = "Tenant|Ann Lee/Rent|1200/Username|ann/Password|hunter2/PIN|4321/Landlord|Bob Ray"
    expected = ["Tenant: Ann Lee; Rent: 1200; Username: ann", "Landlord: Bob Ray"]
    assert texts(read("a.xlsx", xlsx(layout))[0]) == expected


def test_a_header_may_take_three_rows(read):
    layout = "Farm|Yield||||Owner/|Wheat||Oats||/|Spring|Autumn|Spring|Autumn|/Hollow|||3|4|Ann"
    passages, _ = read("a.xlsx", xlsx(layout, ["A1:A3", "B1:E1", "B2:C2", "D2:E2", "F1:F3"]))
    assert texts(passages) == ["Farm: Hollow; Yield Oats Spring: 3; Yield Oats Autumn: 4; Owner: Ann"]


def test_a_declared_table_has_a_header_and_a_cell_may_be_partly_struck_out(read):
    sheet = (book := openpyxl.Workbook()).active
    sheet.append(["Pet", "Breed"])
    sheet.append(["Rex", CellRichText(TextBlock(InlineFont(strike=True), "Pug "), "Collie")])
    sheet.add_table(Table(displayName="Pets", ref="A1:B2"))
    assert texts(read("a.xlsx", saved(book))[0]) == ["Pet: Rex; Breed: ~~Pug~~ Collie"]


def test_xls_has_its_hidden_sheets_and_its_dates_and_numbers_as_shown(read):
    (book := xlwt.Workbook()).add_sheet("Empty")
    sheet = book.add_sheet("Costs")
    sheet.visibility = 1
    row = [("day", datetime.date(2024, 1, 2), "d/m/yy"), ("share", 0.155, "0.0%"), ("paid", True, "General")]
    for column, (name, value, format) in enumerate(row):
        sheet.write(0, column, name)
        sheet.write(1, column, value, xlwt.easyxf(num_format_str=format))
    expected = "[§ Costs]\nday: 2024-01-02; share: 15.5%; paid: TRUE"
    assert read("a.xls", saved(book)) == ([("a", expected, "Costs", 2)], "")


@pytest.mark.parametrize(
    "layout",
    [
        SALES + "Site|Username|Password/bank|ann|hunter2/shop|bob|1234//mail|cy|hunter2",
        SALES + "/Logins/Site|Password/bank|1234/Shop|Hunter2/mail|5678",
        "Product|Units sold||Site|Password/Tea|12||bank|hunter2/Pie|30||shop|hunter2",
        "Site|Home||Work|/|Username|Password|Username|Password/bank|ann|hunter2|al|hunter2",
        "x||username|password/bank|a|ann|hunter2/x|b|bob|hunter2",
        "Username|ann/Password|hunter2",
        "Username:|ann/Password:|/hunter2|new",
        "Site:|bank/Username:|ann/Password:|hunter2/Old password:|hunter2",
        "Site|bank|shop/Username|ann|bob/Password|hunter2|hunter2",
        "Website:|bank/Username:|ann//Password:|hunter2/Hint:|none",
        "Username|ann/Password|hunter2//Product|Units sold|Price/Tea|12|2/Pie|30|3",
    ],
)
def test_passwords_are_left_out_however_they_are_laid_out(read, layout):
    found = " ".join(texts(read("a.xlsx", xlsx(layout))[0]))
    assert "hunter2" not in found.lower()
    assert (SOLD[0] in found) == ("Tea" in layout)

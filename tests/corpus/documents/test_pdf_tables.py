import random
import re

import pytest

from grepseek.corpus.documents.document import Heading, Row, Text
from grepseek.corpus.documents.readers.allowance import allowance_for
from grepseek.corpus.documents.readers.pdf.layout import PdfLayout
from grepseek.corpus.documents.readers.pdf.page import PdfLine, PdfPage, Piece, Rule
from tests.folders import pdf

YEARS = {0: "(In millions)", -300: "2024", -400: "2023", -500: "2022"}
STATEMENT = {0: "Date", 70: "Details", 240: "Paid out", 340: "Paid in", 440: "Balance"}


@pytest.fixture
def lines(read):
    def lines(*pages):
        texts = "\n".join(text for _, text, _ in read("a.pdf", pdf(*pages))[0])
        return [line for line in texts.split("\n") if not line.startswith("[Also spelled")]

    return lines


def items(first, count):
    return [
        {0: f"Item {at}", -300: f"1{at:02}", -400: f"2{at:02}", -500: f"3{at:02}"}
        for at in range(first, first + count)
    ]


def test_a_lone_figure_has_the_year_that_it_stands_under(lines):
    assert lines([YEARS, *items(0, 1), {0: "Impairment ........", -500: "77"}])[-2:] == [
        "Item 0; 2024: 100; 2023: 200; 2022: 300",
        "Impairment; 2022: 77",
    ]


def test_what_is_paid_in_is_not_what_is_paid_out(lines):
    """Names are at the left of their columns, and figures at the right, next to the name that follows."""
    rows = [
        {0: "3 May", 70: "Card payment", -330: "300", -530: "700"},
        {70: "Harbour Books"},
        {0: "4 May", 70: "Savings", -430: "300", -530: "1000"},
    ]
    assert lines([STATEMENT, *rows]) == [
        "Date: 3 May; Details: Card payment Harbour Books; Paid out: 300; Balance: 700",
        "Date: 4 May; Details: Savings; Paid in: 300; Balance: 1000",
    ]


def test_a_column_that_is_empty_lends_its_name_to_no_other(lines):
    rows = [{0: f"{day} May", 70: "Savings", -430: "30", -530: "90"} for day in (3, 4)]
    assert lines([STATEMENT, *rows])[-1] == "Date: 4 May; Details: Savings; Paid in: 30; Balance: 90"


def test_an_amount_beside_the_last_line_of_its_description(lines):
    rows = [
        {0: "3 May", 70: "Card"},
        {70: "Books", -280: "12", -480: "88"},
        {70: "Debit"},
        {70: "Water", -280: "40", -480: "48"},
    ]
    assert lines([STATEMENT, *rows])[-2:] == [
        "Date: 3 May; Details: Card Books; Paid out: 12; Balance: 88",
        "Details: Debit Water; Paid out: 40; Balance: 48",
    ]


def test_names_that_are_wrapped_or_grouped_are_put_together(lines):
    header = [
        {235: "2024", 435: "2023"},
        {-300: "Gross", -500: "Gross"},
        {-220: "Cost", -300: "gain", -420: "Cost", -500: "gain"},
    ]
    rows = [{0: name, -220: "11", -300: "22", -420: "33", -500: "44"} for name in ("Bonds", "Shares")]
    assert (
        lines([*header, *rows])[-1]
        == "Shares; 2024 Cost: 11; 2024 Gross gain: 22; 2023 Cost: 33; 2023 Gross gain: 44"
    )


def test_rows_of_one_name_are_told_apart_by_their_groups(lines):
    row = {-300: "1", -400: "2", -500: "3"}
    found = lines(
        [
            YEARS,
            "Revenue:",
            {12: "Tea", **row},
            {0: "Tax", **row},
            "Costs:",
            {12: "Tea", **row},
            {0: "Tax", **row},
        ]
    )
    assert [line.partition(";")[0] for line in found if ";" in line] == [
        "Revenue: Tea",
        "Tax",
        "Costs: Tea",
        "Tax",
    ]


@pytest.mark.parametrize("first", [{0: "Tenant", 120: "Ann Lee"}, {0: "Built", 120: "1998"}])
def test_a_row_that_may_be_no_header_names_nothing(lines, first):
    found = lines([first, {0: "Rent", 120: "1200"}, {0: "Deposit", 120: "300"}])
    assert found[-2:] == ["Rent | 1200", "Deposit | 300"]


def test_a_row_of_words_among_figures_is_no_new_header(lines):
    table = [
        ("Plan", "Basic", "Team"),
        ("Price", "5", "40"),
        ("Support", "No", "Email"),
        ("Seats", "1", "50"),
    ]
    assert lines([dict(zip((0, 120, 240), row, strict=True)) for row in table])[-2:] == [
        "Plan: Support; Basic: No; Team: Email",
        "Plan: Seats; Basic: 1; Team: 50",
    ]


def test_a_table_of_words_keeps_its_header_and_its_wrapped_cells(lines):
    table = [
        {0: "*Task", 200: "*Tool"},
        {0: "Clear the gutters", 200: "A ladder and a"},
        {0: "above the store", 200: "steel bucket"},
        {0: "Paint", 200: "Brush"},
    ]
    assert lines(table)[-2:] == [
        "Task: Clear the gutters above the store; Tool: A ladder and a steel bucket",
        "Task: Paint; Tool: Brush",
    ]


def test_the_label_of_an_invoices_total_is_no_price(lines):
    header = {0: "Item", 200: "Qty", 300: "Price", 400: "Amount"}
    rows = [{0: name, 200: "2", 300: "5.00", 400: "10.00"} for name in ("Tap", "Pipe")]
    assert lines([header, *rows, {300: "Total", 400: "20.00"}])[-1] == "Total; Amount: 20.00"


def test_every_piece_has_its_heading_units_and_years_even_on_the_next_page(read):
    passages, _ = read("a.pdf", pdf(["#Balance Sheets", YEARS, *items(0, 42)], items(42, 5)))
    assert len(passages) > 2 and "Item 46; 2024: 146; 2023: 246; 2022: 346" in passages[-1][1]
    assert all(text.startswith("[§ Balance Sheets]\n") and "(In millions)" in text for _, text, _ in passages)


@pytest.mark.parametrize("above", [["These are the figures of another company."], ["#Costs"]])
def test_a_new_table_never_gets_the_header_of_the_one_before(lines, above):
    assert lines([YEARS, *items(0, 3)], [*above, *items(3, 2)])[-1] == "Item 4 | 104 | 204 | 304"


def test_a_second_table_has_its_own_caption_and_names(read):
    east = {0: "Item", -300: "East", -400: "West", -500: "Both"}
    last = read("a.pdf", pdf(["Sales:", YEARS, *items(0, 3), "", "Costs:", "", east, *items(3, 38)]))[0][-1][
        1
    ]
    assert last.startswith("[Table: Costs:]\n") and "East: 140; West: 240; Both: 340" in last


@pytest.mark.parametrize("count", range(17, 23))
def test_a_total_is_never_cut_from_all_its_rows(read, count):
    total = {0: "Total of all the items that are listed above", -300: "9", -400: "9", -500: "9"}
    passages, _ = read("a.pdf", pdf([YEARS, *items(0, count), total]))
    assert f"Item {count - 1};" in passages[-1][1] and "Total" in passages[-1][1]


def test_a_list_is_no_table(lines):
    assert lines([{0: f"{at}.", 30: text} for at, text in enumerate(["Stir.", "Bake.", "Cool."], 1)]) == [
        "1. Stir. 2. Bake. 3. Cool."
    ]


def test_a_table_of_passwords_is_left_out(lines):
    table = [("*Site", "*Username", "*Password"), ("bank", "ann", "hunter2x"), ("shop", "lee", "swordfish9")]
    assert lines(["Keep safe.", *(dict(zip((0, 120, 240), row, strict=True)) for row in table)]) == [
        "Keep safe."
    ]


def test_no_layout_loses_a_word_or_a_figure():
    for seed in range(1000):
        rng, count, pages = random.Random(seed), iter(range(100, 999)), []
        for number in (1, 2):
            page, base, starts = [], 0.0, sorted(rng.sample(range(0, 500, 45), rng.randint(1, 6)))
            for _ in range(rng.randint(1, 14)):
                base += rng.choice([3, 6, 11, 12, 12, 12, 14, 25, 60])
                pieces = []
                for left in (each + rng.choice([0, 0, 0, 9]) for each in starts if rng.random() < 0.7):
                    text = rng.choice(
                        ["{}", "{}", "{}.5", "Word{}", "word{} and", "Total {}:", "2024 q{}"]
                    ).format(next(count))
                    pieces.append(
                        Piece(text, left, left + rng.choice([15, 30, 30, 120]), base, 10, rng.random() < 0.2)
                    )
                if pieces:
                    page.append(PdfLine(" ".join(each.text for each in pieces), 0.5, 10, False, pieces))
            pages.append(
                PdfPage(number, page, [Rule(rng.randrange(300), 400, rng.randrange(200)) for _ in range(9)])
            )
        with allowance_for(10**6):
            blocks = [
                each for each in PdfLayout(pages).blocks(pages) if isinstance(each, Text | Row | Heading)
            ]
        found = re.findall(r"\d+", " ".join(each.text for each in blocks))
        assert set(map(str, range(100, next(count)))) <= set(found), seed


def test_a_figure_that_touches_the_next_cell_stays_in_its_own(lines):
    rows = [{0: "Rent", -200: "900", -300: "950", 304: "went up"}, {0: "Food", -200: "310", -300: "280"}]
    found = lines([{0: "Item", 150: "Feb", 250: "Mar", 304: "Notes"}, *rows])
    assert found[0] == "Item: Rent; Feb: 900; Mar: 950; Notes: went up"


@pytest.mark.parametrize(
    "table",
    [
        [
            ("Make", "Ford", "Colour", "Blue"),
            ("Miles", "42,000", "Seats", "4"),
            ("Value", "9,500", "Owners", "2"),
        ],
        [("Flat A", "1950", "2000"), ("Flat B", "1200", "1400"), ("Flat C", "800", "950")],
    ],
)
def test_the_first_row_of_a_form_or_of_amounts_names_nothing(lines, table):
    found = lines([{120 * at: cell for at, cell in enumerate(row)} for row in table])
    assert found == [" | ".join(row) for row in table]


def test_typed_prose_whose_gaps_are_in_line_is_no_table(lines):
    text = [
        ("Thank you for your letter of Monday.", "We have read it all with"),
        ("great care and sent the goods by van.", "They should reach you"),
    ]
    assert lines([{0: one, 212: other} for one, other in text]) == [" ".join(map(" ".join, text))]


def test_two_invoices_both_keep_their_totals(read):
    pages = [["Acme", *[""] * 5, f"For {name}.", *[""] * 36, "Total now due $150.00"] for name in "ABC"]
    assert all("$150.00" in text for _, text, _ in read("a.pdf", pdf(*pages))[0])


def test_like_rows_with_no_group_are_told_apart_by_the_balance_above(lines):
    labels = ["Balance at 1 May", "Fees", "Balance at 1 June", "Fees"]
    found = lines([YEARS, *({0: label, -300: "1", -400: "2", -500: "3"} for label in labels)])
    assert found[-1].startswith("Fees (after Balance at 1 June); 2024: 1")


@pytest.mark.parametrize("between", [["", "Rooms", ""], ["Table 2: Rooms"]])
def test_a_second_table_of_words_never_has_the_names_of_the_first(lines, between):
    staff = [{0: "Name", 150: "Role"}, {0: "Ann", 150: "Clerk"}, {0: "Bob", 150: "Porter"}]
    rooms = [{0: "Room", 150: "Floor"}, {0: "Oak", 150: "Ground"}, {0: "Elm", 150: "First"}]
    found = lines([*staff, *between, *rooms])
    assert "Name: Bob; Role: Porter" in found and found[-1] in ("Elm | First", "Room: Elm; Floor: First")


def test_a_caption_under_one_table_is_not_put_over_the_next(read):
    page = [YEARS, *items(0, 3), "Table 1: Sales", "", YEARS, *items(3, 36)]
    assert read("a.pdf", pdf(page))[0][-1][1].startswith("[Table: (In millions)]\n")

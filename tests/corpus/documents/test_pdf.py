import pytest

from grepseek.corpus.documents.readers.pdf import reader as pdf_reader
from grepseek.corpus.documents.readers.pdf.tables import is_row
from grepseek.corpus.documents.readers.pdf.words import mended
from tests.folders import pdf

HEADER = ["(In millions)", "December 31, 2024 2023"]


def rows(first, count):
    return [f"Item {chr(97 + at % 26)} .......... $ 1,{at:03} ({at})" for at in range(first, first + count)]


def test_pages_are_given_and_scans_named(read):
    passages, problem = read("a.PDF", pdf(["Approved in", "May."], None, [], ["Next."], title="Document"))
    assert passages == [("a", "Approved in May.", 1), ("a", "Next.", 4)]
    assert problem.startswith("page 2: only images")


def test_a_slow_one_is_given_up(read, monkeypatch):
    monkeypatch.setattr(pdf_reader, "MOST_SECONDS", 0.001)
    assert read("a.pdf", pdf(["text"])) == ([], "reading it took more than the limit of 0.001 seconds")


def test_a_word_that_is_broken_at_a_lines_end_has_both_spellings(read):
    [(_, text, _)], _ = read("a.pdf", pdf(["It was ap-", "proved as a year-", "end gift, at year-end."]))
    assert text.startswith("It was approved as a year-end gift")
    assert "was ap-proved as" in text and "a yearend gift" in text


@pytest.mark.parametrize(("end", "start"), [("the copper", "kettle is"), ("the copper ket-", "tle is")])
def test_a_phrase_across_pages_is_found(read, end, start):
    passages, _ = read("a.pdf", pdf(["Look:", end], [f"{start} hot."]))
    assert "[Runs on to page 2: Look: the copper kettle is hot.]" in passages[0][1]
    assert passages[1] == ("a", f"{start} hot.", 2)


@pytest.mark.parametrize(
    ("drawn", "meant"),
    [
        ("M¨uhle d´ej`a gar¸con na¨ıve ˇSkoda", "Mühle déjà garçon naïve Škoda"),
        ("it´s `a` and `quoted'", "it´s `a` and `quoted'"),
    ],
)
def test_accents_join_their_letters(drawn, meant):
    assert mended(drawn, ())[0] == meant


def test_running_heads_are_kept_once_and_page_numbers_never(read):
    bodies = ["Oak.", "Ash.", "Elm.", "Yew."]
    pages = [[f"Annual report | {at}", *[""] * 5, body, str(at)] for at, body in enumerate(bodies, 7)]
    assert [text for _, text, _ in read("a.pdf", pdf(*pages))[0]] == ["Annual report | 7 Oak.", *bodies[1:]]


def test_every_piece_of_a_table_has_its_name_years_and_units_even_on_the_next_page(read):
    first = ["#Balance Sheets", *HEADER, "Assets:", *rows(0, 42)]
    second = [*rows(42, 5), "These are the figures that the auditors were shown in the spring.", "More."]
    passages, _ = read("a.pdf", pdf(first, second))
    tables = [text for _, text, _ in passages if "Item" in text]
    assert len(tables) > 2 and not any("..." in text for text in tables)
    assert all(
        text.startswith(f"[§ Balance Sheets]\n[Table: {' '.join(HEADER)}]\nItem") for text in tables[1:]
    )
    assert "Table" not in passages[-1][1]


def test_a_new_table_never_gets_the_header_of_the_one_before(read):
    second = ["(In thousands)", "June 30, 2019 2018", *rows(50, 40)]
    passages, _ = read("a.pdf", pdf([*HEADER, *rows(0, 5)], second))
    assert [("2019" in text, "2024" in text) for _, text, page in passages if page == 2] == [
        (True, False)
    ] * 2


@pytest.mark.parametrize("line", ["December 31, 2024 2023", "as of June 30", "rose by 5.", "Notes"])
def test_dates_and_sentences_are_no_rows(line):
    assert not is_row(line)


@pytest.mark.parametrize(
    ("annotation", "shown"),
    [
        (b"/Subtype /Text /T (Clerk) /Contents (Use bolts)", "Comment by Clerk: Use bolts"),
        (b"/Subtype /Widget /FT /Tx /T (f1) /TU (Crop) /V (Beans)", "Crop: Beans"),
    ],
)
def test_comments_and_the_values_of_a_form_are_read(read, annotation, shown):
    note = b"<< /Type /Annot /Rect [10 10 90 30] %s >>" % annotation
    content = pdf(["Plan."], annotations=note, form=b"/AcroForm << /Fields [5 0 R] >>")
    assert read("a.pdf", content) == ([("a", f"Plan. {shown}", 1)], "")


def test_forms_that_follow_each_other_keep_the_lines_that_they_share(read):
    pages = [
        [f"Invoice {1040 + at}", *[""] * 5, f"For {name}.", "Pay: 500"] for at, name in enumerate("ABCD")
    ]
    texts = [text for _, text, _ in read("a.pdf", pdf(*pages))[0]]
    assert [(f"Invoice {1040 + at}" in text, "Pay: 500" in text) for at, text in enumerate(texts)] == [
        (True, True)
    ] * 4


def test_a_second_table_on_a_page_has_its_own_name(read):
    page = ["#Sales", "Item North South", *rows(0, 4), "#Costs", "Item East West", *rows(100, 38)]
    last = read("a.pdf", pdf(page))[0][-1][1]
    assert last.startswith("[§ Costs]\n[Table: Item East West]")


def test_a_raised_note_does_not_join_the_figure_before_it(read):
    assert read("a.pdf", pdf(["It cost 250) Tj /F 7 Tf (1) Tj /F 12 Tf ( in all."]))[0] == [
        ("a", "It cost 250^1 in all.", 1)
    ]


def test_a_page_of_drawn_letters_is_named(read):
    outlines = ") Tj ET " + "9 9 m 20 20 l 9 30 l f " * 50 + "BT ("
    assert read("a.pdf", pdf(["Cover."], [outlines]))[1].startswith("page 2: only drawings")

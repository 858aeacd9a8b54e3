"""Office documents and books, written by other libraries than those that read them."""

import datetime
import io
import zipfile

import openpyxl
import pptx
import pytest
from docx.enum.style import WD_STYLE_TYPE
from docx.oxml.parser import parse_xml
from odf import dc, draw, office, opendocument, presentation, style, table, text
from pptx.chart.data import CategoryChartData

from grepseek.corpus.documents.readers import rtf
from grepseek.corpus.documents.readers.office import open_document
from tests.folders import saved, word_file, zipped

WORD = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'
MATH = 'xmlns="http://schemas.openxmlformats.org/officeDocument/2006/math"'


def fill(document):
    document.add_heading("Café plan")
    paragraph = document.add_paragraph("Open in ")
    paragraph._p.append(parse_xml(f"<w:del {WORD}><w:r><w:delText>April</w:delText></w:r></w:del>"))
    paragraph._p.append(parse_xml(f"<w:ins {WORD}><w:r><w:t>May</w:t></w:r></w:ins>"))
    document.add_comment(paragraph.runs, "Too soon", author="Editor")
    document.add_heading("Costs", 2)
    fraction = "<f><num><r><t>a+b</t></r></num><den><r><t>2</t></r></den></f>"
    document.add_paragraph("Mean: ")._p.append(parse_xml(f"<oMath {MATH}>{fraction}</oMath>"))
    left, right = document.add_table(1, 2).rows[0].cells
    left.text, right.text = "Rent", "900"
    document.sections[0].header.paragraphs[0].text = "Draft"


def strict(content):
    archive = zipfile.ZipFile(io.BytesIO(content))
    parts = {name: archive.read(name) for name in archive.namelist()}
    for kind in (b"wordprocessingml", b"officeDocument"):
        old, new = b"schemas.openxmlformats.org/%s/2006" % kind, b"purl.oclc.org/ooxml/%s" % kind
        parts = {name: data.replace(old, new) for name, data in parts.items()}
    return zipped(parts)


@pytest.mark.parametrize("flavour", [bytes, strict])
def test_docx_has_headings_tracked_insertions_comments_equations_tables_and_headers(read, flavour):
    assert read("a.docx", flavour(word_file(fill))) == (
        [
            ("Café plan", "Open in May Comment by Editor: Too soon", 2),
            ("Café plan", "[§ Costs]\nMean: (a+b)/2\nRent | 900", 4),
            ("Café plan", "Draft", 6),
        ],
        "",
    )


@pytest.mark.parametrize(
    ("value", "format", "shown"),
    [
        (0.155, "0.0%", "15.5%"),
        (-1200.5, "$#,##0.00;($#,##0.00)", "($1,200.50)"),
        (-5, "0;[Red]0", "-5"),
        (0.1 + 0.2, "General", "0.3"),
        (501, "00000", "00501"),
        (2_500_000, '0.0,,"M"', "2.5M"),
        (datetime.date(2024, 1, 2), "d/m/yy", "2024-01-02"),
        (datetime.timedelta(hours=30), "[h]:mm", "30:00:00"),
        (True, "General", "TRUE"),
    ],
)
def test_a_cell_reads_as_it_is_shown(read, value, format, shown):
    book = openpyxl.Workbook()
    book.active.append(["item", "value"])
    book.active.append(["Tea", value])
    book.active["B2"].number_format = format
    assert read("a.xlsx", saved(book)) == ([("a", f"[§ Sheet]\nitem: Tea; value: {shown}", "Sheet", 2)], "")


def test_every_sheet_and_comment_is_read_and_a_formula_with_no_value_named(read):
    book = openpyxl.Workbook()
    book.active.append(["=1+1"])
    costs = book.create_sheet("Costs")
    for row in (["Budget, in euros"], [], ["item", None, 2023, 2024], ["Rent", None, 900, 950]):
        costs.append(row)
    costs["D4"].comment = openpyxl.comments.Comment("Check", "Editor")
    passages, problem = read("a.xlsx", saved(book))
    assert passages[0] == ("a", "[§ Costs > Budget, in euros]\nitem: Rent; 2023: 900; 2024: 950", "Costs", 4)
    assert passages[1][1].endswith("Comment: Check (on D4)")
    assert problem.startswith("formulas with no saved value, in sheet Sheet from row 1")


def test_slides_are_numbered_in_the_order_shown(read):
    deck = pptx.Presentation()
    chart = CategoryChartData()
    chart.categories = ["May"]
    chart.add_series("Rain", [7])
    deck.slides.add_slide(deck.slide_layouts[6]).shapes.add_chart(51, 0, 0, 9, 9, chart)
    deck.slides.add_slide(deck.slide_layouts[6])
    slide = deck.slides.add_slide(deck.slide_layouts[1])
    slide.shapes.title.text, slide.placeholders[1].text = "Harbour", "Dredge it"
    slide.notes_slide.notes_text_frame.text = "slowly"
    deck.slides._sldIdLst.insert(0, deck.slides._sldIdLst[2])
    assert read("a.pptx", saved(deck)) == (
        [("Harbour", "Dredge it slowly", 1), ("Harbour", "| Rain\nMay | 7", 2)],
        "",
    )


@pytest.mark.parametrize("part", [1, 1 << 20])
def test_odt_has_headings_comments_and_tables(read, monkeypatch, part):
    monkeypatch.setattr(open_document, "PART_BYTES", part)
    document, paragraph, note = opendocument.OpenDocumentText(), text.P(text="Paint the"), office.Annotation()
    note.addElement(dc.Creator(text="Editor"))
    note.addElement(text.P(text="Which?"))
    paragraph.addElement(note)
    paragraph.addText(" doors.")
    grid, row = table.Table(), table.TableRow()
    grid.addElement(row)
    for value in ("Paint", "12"):
        row.addElement(cell := table.TableCell())
        cell.addElement(text.P(text=value))
    for element in (text.H(outlinelevel=1, text="Minutes"), paragraph, grid):
        document.text.addElement(element)
    expected = "Paint the doors. Comment by Editor: Which?\nPaint | 12"
    assert read("a.odt", saved(document)) == ([("Minutes", expected, 2)], "")


@pytest.mark.parametrize("part", [1, 1 << 20])
def test_rtf_keeps_its_code_page_and_comments(read, monkeypatch, part):
    monkeypatch.setattr(rtf, "PART_BYTES", part)
    content = r"{\rtf1\ansi\ansicpg1251{\fonttbl{\f0 Arial;}}"
    content += r"One {\b bold} word\par \'e4\'e0{\*\annotation Why}\par}"
    assert read("a.rtf", content) == ([("a", "One bold word да Comment: Why", 1)], "")


def test_a_book_is_read_in_the_order_of_its_spine_and_a_locked_chapter_is_named(read):
    items = "".join(f'<item id="{name}" href="{name}%20.xhtml"/>' for name in "abc")
    spine = "".join(f'<itemref idref="{name}"/>' for name in "bac")
    parts = {
        "META-INF/container.xml": '<container><rootfile full-path="x/book.opf"/></container>',
        "META-INF/encryption.xml": '<encryption><CipherReference URI="x/c%20.xhtml"/></encryption>',
        "x/book.opf": f"<package><title>Tales</title>{items}{spine}</package>",
        "x/a .xhtml": "<html><head><title/></head><body><p>Second.</p></body></html>",
        "x/b .xhtml": '<?xml version="1.0"?><html><body><h1>One</h1><p>First.</p></body></html>',
    }
    assert read("a.epub", zipped(parts)) == (
        [("Tales", "[§ One]\nFirst.", 2), ("Tales", "[§ One]\nSecond.", 3)],
        "x/c .xhtml: locked by DRM",
    )


def test_docx_gives_the_numbers_of_clauses_and_marks_what_is_struck_out_or_raised(read):
    def fill(document):
        for words in ("Pay", "Leave"):
            paragraph = document.add_paragraph(f"{words} ", "List Number")
        paragraph.add_run("today").font.strike = True
        paragraph.add_run(" with 10")
        paragraph.add_run("6").font.superscript = True
        grid = document.add_table(2, 2)
        grid.cell(0, 0).merge(grid.cell(1, 0)).text = "Bern"
        grid.cell(0, 1).text, grid.cell(1, 1).text = "2023", "2024"

    expected = "1. Pay 2. Leave ~~today~~ with 10^6\nBern | 2023\nBern | 2024"
    assert read("a.docx", word_file(fill)) == ([("a", expected, 1)], "")


def test_clauses_in_tables_and_empty_ones_take_their_numbers(read):
    def fill(document):
        document.add_paragraph("One", "List Number")
        inside = document.add_table(1, 1).cell(0, 0).paragraphs[0]
        inside.text, inside.style = "Two", "List Number"
        document.add_paragraph("", "List Number")
        last = document.add_paragraph("Four, of 10", "List Number")
        for digit in "12":
            last.add_run(digit).font.superscript = True

    [(_, text, _)], _ = read("a.docx", word_file(fill))
    assert " ".join(text.split()) == "1. One 2. Two 4. Four, of 10^12"


def test_docx_marks_what_is_hidden_or_struck_out_by_itself_or_by_a_style(read):
    def fill(document):
        document.styles.add_style("Secret", WD_STYLE_TYPE.CHARACTER).font.hidden = True
        document.styles.add_style("Gone", WD_STYLE_TYPE.PARAGRAPH).font.strike = True
        document.styles.add_style("Also gone", WD_STYLE_TYPE.PARAGRAPH).base_style = document.styles["Gone"]
        paragraph = document.add_paragraph("Rent is ")
        for words in ("9", "00 "):
            paragraph.add_run(words).font.hidden = True
        paragraph.add_run("800 ").font.double_strike = True
        paragraph.add_run("700, ").font.hidden = False
        paragraph.add_run("not", "Secret")
        document.add_paragraph("Old ", "Also gone").add_run("kept").font.strike = False

    expected = "Rent is [hidden: 900] ~~800~~ 700, [hidden: not] ~~Old~~ kept"
    assert read("a.docx", word_file(fill)) == ([("a", expected, 1)], "")


def test_rtf_marks_what_is_hidden_or_deleted(read):
    content = r"{\rtf1 Rent {\i is} {\v 900} {\striked1 800} {\deleted 750} \v a\v0  700 C:\\i\par}"
    expected = r"Rent is [hidden: 900] ~~800~~ ~~750~~ [hidden: a] 700 C:\i"
    assert read("a.rtf", content) == ([("a", expected, 1)], "")


def test_odt_marks_what_is_hidden_or_struck_out(read):
    document = opendocument.OpenDocumentText()
    for name, family, properties in [
        ("Secret", "text", {"display": "none"}),
        ("Slanted", "text", {"fontstyle": "italic"}),
        ("Gone", "paragraph", {"textlinethroughstyle": "solid"}),
    ]:
        document.styles.addElement(each := style.Style(name=name, family=family))
        each.addElement(style.TextProperties(**properties))
    paragraph, section = text.P(text="Rent "), text.Section(name="S", display="none")
    paragraph.addElement(text.Span(stylename="Slanted", text="is "))
    paragraph.addElement(text.Span(stylename="Secret", text="900"))
    section.addElement(text.P(text="Aside"))
    for element in (text.H(outlinelevel=1, stylename="Gone", text="Old"), paragraph, section):
        document.text.addElement(element)
    assert read("a.odt", saved(document)) == ([("~~Old~~", "Rent is [hidden: 900] [hidden: Aside]", 2)], "")


def test_odp_has_numbered_slides_with_their_notes(read):
    def frame(words, role):
        made = draw.Frame(width="1cm", height="1cm", attributes={"class": role})
        made.addElement(box := draw.TextBox())
        box.addElement(text.P(text=words))
        return made

    deck = opendocument.OpenDocumentPresentation()
    pages = [draw.Page(masterpagename="M") for _ in range(3)]
    for page in pages:
        deck.presentation.addElement(page)
    pages[0].addElement(frame("Bees", "title"))
    pages[0].addElement(frame("They swarm", "outline"))
    pages[2].addElement(notes := presentation.Notes())
    notes.addElement(frame("in May", "notes"))
    notes.addElement(frame("3", "page-number"))
    assert read("a.odp", saved(deck)) == ([("Bees", "They swarm", 1), ("Bees", "in May", 3)], "")


@pytest.mark.parametrize("kind", ["docm", "dotx", "xltx", "pptm", "ppsx"])
def test_templates_shows_and_files_with_macros_are_read(read, kind):
    book, deck = openpyxl.Workbook(), pptx.Presentation()
    book.template, book.active["A1"] = True, "Harbour"
    deck.slides.add_slide(deck.slide_layouts[6]).shapes.add_textbox(0, 0, 9, 9).text = "Harbour"
    made = {"d": word_file(lambda each: each.add_paragraph("Harbour")), "x": saved(book), "p": saved(deck)}
    [passage], problem = read(f"a.{kind}", made[kind[0]])
    assert (passage[1].endswith("Harbour"), problem) == (True, "")

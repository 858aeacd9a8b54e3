"""Small files that ask for much text or much work, and ordinary ones that come near to them."""

import io
import json
import unicodedata
import zipfile

import openpyxl
import pytest

from grepseek.corpus.documents.build import build_corpus
from grepseek.corpus.documents.document import visible
from grepseek.corpus.documents.readers import allowance
from tests.folders import pdf, records, saved, write_folder, zipped

LONG = "lorem ipsum " * 3000
SHARED = '<c t="s"><v>0</v></c>'
TOO_MUCH_TEXT, TOO_MUCH_WORK = "MB for a file of its size", "steps for a file of its size"


def links(**parts):
    listed = [f'<Relationship Id="{kind}" Type="/{kind}" Target="{part}"/>' for kind, part in parts.items()]
    return f"<all>{''.join(listed)}</all>"


def xlsx(rows, string="a", sheets=1):
    return zipped(
        {
            "xl/workbook.xml": '<book xmlns:r="r">' + '<sheet name="S" r:id="sheet"/>' * sheets + "</book>",
            "xl/_rels/workbook.xml.rels": links(sheet="sheet.xml", sharedStrings="strings.xml"),
            "xl/sheet.xml": f"<sheet>{rows}</sheet>",
            "xl/strings.xml": f"<sst><si><t>{string}</t></si></sst>",
        }
    )


def docx(body):
    return zipped({"word/document.xml": f"<document>{body}</document>"})


def odt(rows, columns, text):
    names = [
        f'xmlns:{n}="urn:oasis:names:tc:opendocument:xmlns:{n}:1.0"' for n in ("office", "table", "text")
    ]
    content = (
        f"<office:document-content {' '.join(names)}><table:table>"
        f'<table:table-row table:number-rows-repeated="{rows}">'
        f'<table:table-cell table:number-columns-repeated="{columns}"><text:p>{text}</text:p>'
        "</table:table-cell></table:table-row></table:table></office:document-content>"
    )
    return zipped({"content.xml": content})


def epub(chapter, times):
    return zipped(
        {
            "META-INF/container.xml": '<c><rootfile full-path="book.opf"/></c>',
            "book.opf": '<book><item id="a" href="a.html"/>' + '<itemref idref="a"/>' * times + "</book>",
            "a.html": chapter,
        }
    )


def pptx(times):
    return zipped(
        {
            "ppt/presentation.xml": '<deck xmlns:r="r">' + '<sldId r:id="slide"/>' * times + "</deck>",
            "ppt/_rels/presentation.xml.rels": links(slide="slide.xml"),
            "ppt/slide.xml": '<sld xmlns="http://schemas.openxmlformats.org/presentationml/2006/main">'
            "<cSld><spTree/></cSld></sld>",
        }
    )


def cell(inside):
    return f"<tr><tc>{inside}</tc></tr>"


WORDY = {
    "string.xlsx": lambda: xlsx(f"<row>{SHARED}</row>" * 300, LONG),
    "row.xlsx": lambda: xlsx(f"<row>{SHARED * 300}</row>", LONG),
    "blank.xlsx": lambda: xlsx(f"<row>{SHARED}</row>" * 300, " " * 100_000),
    "merged.docx": lambda: docx(f"<tbl>{cell(f'<t>{LONG}</t>')}{cell('<tcPr><vMerge/></tcPr>') * 300}</tbl>"),
    "cells.odt": lambda: odt(30, 10, LONG),
    "chapters.epub": lambda: epub(LONG, 300),
    "header.csv": lambda: f"name {LONG},price\n" + "a,1\n" * 500,
    "name.jsonl": lambda: json.dumps({LONG: [True] * 500}),
}
LABORIOUS = {
    "paragraphs.docx": lambda: docx("<p/>" * 300_000),
    "rows.xlsx": lambda: xlsx("<row/>" * 300_000),
    "sheets.xlsx": lambda: xlsx("<row/>" * 1000, sheets=300),
    "columns.xlsx": lambda: xlsx('<row><c r="XFD1"/></row>' * 1000),
    "cells.odt": lambda: odt(500, 500, "a"),
    "paragraphs.odt": lambda: odt(50, 10, "a" + "</text:p><text:p>" * 1000),
    "paragraphs.epub": lambda: epub("<p></p>" * 300_000, 1),
    "slides.pptx": lambda: pptx(5000),
    "columns.csv": lambda: "name," * 9999 + "name\n" + "1," * 9999 + "1\n" + "1\n" * 3000,
    "spans.html": lambda: "<table><tr>" + "<td colspan=100 rowspan=100>a" * 200 + "<tr>" * 100,
}


@pytest.mark.parametrize("name", WORDY)
def test_a_small_file_that_repeats_much_text_is_refused_whole(read, name):
    passages, problem = read(name, WORDY[name]())
    assert problem.endswith(TOO_MUCH_TEXT)
    assert not passages


@pytest.mark.parametrize("name", LABORIOUS)
def test_a_small_file_that_asks_for_much_work_is_refused_whole(read, name, monkeypatch):
    monkeypatch.setattr(allowance, "SPARE_SECONDS", 600)  # On a slow machine the clock could come first.
    passages, problem = read(name, LABORIOUS[name]())
    assert problem.endswith(TOO_MUCH_WORK)
    assert not passages


def test_pages_of_a_pdf_that_share_one_text_are_refused(read):
    one_page = pdf([("rise" * 60 + " ") * 100] * 2)
    pages = one_page.replace(b"/Kids [7 0 R] /Count 1", b"/Kids [%s] /Count 500" % (b"7 0 R " * 500))
    passages, problem = read("a.pdf", pages)
    assert problem.endswith(TOO_MUCH_TEXT)
    assert not passages


def test_the_files_beside_a_refused_one_keep_their_passages(tmp_path):
    folder = write_folder(tmp_path, {"a.txt": "First", "b.csv": WORDY["header.csv"](), "c.txt": "Last"})
    assert [each["id"] for each in records(build_corpus(folder).corpus)] == ["a.txt#1", "c.txt#1"]
    write_folder(folder, {"a.txt": "Changed"})
    found = records(build_corpus(folder).corpus)
    assert [each["contents"] for each in found] == ['"a"\nChanged', '"c"\nLast']


def test_the_clock_stops_what_no_count_does(read, monkeypatch):
    monkeypatch.setattr(allowance, "SPARE_SECONDS", 0)
    monkeypatch.setattr(allowance, "SECONDS_PER_MB", 0)
    assert read("a.txt", LONG) == (
        [],
        "reading it took more than the limit of 0 seconds for a file of its size",
    )


def test_a_sheet_of_long_questions_and_repeated_answers_is_read_whole(read):
    book = openpyxl.Workbook()
    book.active.append([f"Question {n}: {'how did you find the service? ' * 3}" for n in range(5)] + ["id"])
    for number in range(5000):
        book.active.append(["Neither satisfied nor dissatisfied"] * 5 + [number])
    passages, problem = read("a.xlsx", saved(book))
    assert (len(passages), problem) == (5000, "")


def test_an_archive_that_cannot_be_unpacked_a_piece_at_a_time_is_refused(read):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_BZIP2) as archive:
        archive.writestr("word/document.xml", "<p><t>a</t></p>")
    assert "compressed in a way" in read("a.docx", file.getvalue())[1]


# Each of these would take minutes if its reader's work grew with the square of a length.
AWKWARD = {
    "tag.html": lambda: "<p>end</p><" + "a" * 300_000,
    "tag.md": lambda: "<div>end\n<" + "a" * 300_000,
    "accents.txt": lambda: "a" + "\u0315\u0300" * 500_000 + " end",
    "name.csv": lambda: "a" + "_" * 300_000 + "!,b\nc,end\nd,end\n",
    "title.jsonl": lambda: json.dumps({"title": "é  " * 500_000 + "end"}),
    "run.docx": lambda: docx("<p><r>" + "<t/>" * 200_000 + "<t>end</t></r></p>"),
    "quotes.eml": lambda: "To: " + '"' * 200_000 + "\n\nend",
    "type.eml": lambda: "Content-Type: text/plain" + ";" * 200_000 + "\n\nend",
}


@pytest.mark.parametrize("name", AWKWARD)
def test_a_very_long_word_run_or_header_is_read(read, name):
    passages, problem = read(name, AWKWARD[name]())
    assert "end" in passages[-1][1]
    assert not problem


def test_every_one_of_very_many_recipients_is_decoded(read):
    recipients = ",\n ".join(f"=?utf-8?q?Ren=C3=A9e_{n}?= <r{n}@example.com>" for n in range(1000))
    text = " ".join(each[1] for each in read("a.eml", f"To: {recipients}\n\nHello")[0])
    assert all(f"Renée {n} <r{n}@example.com>" in text for n in range(1000))


@pytest.mark.parametrize("word", ["tiệc", "한글", "がぎ", "கொ"])
def test_accents_are_composed_wherever_they_fall_in_a_long_text(word):
    for start in range(6):
        text = "a" * start + word * 500
        assert visible(unicodedata.normalize("NFD", text)) == text

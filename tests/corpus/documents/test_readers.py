import io
import json
import zipfile

import pytest
from docx.oxml.parser import parse_xml

from grepseek.corpus.documents import pdf as pdf_reader
from grepseek.corpus.documents.readers import read_file
from grepseek.search.passage import Passage
from tests.folders import pdf, word_file, write_folder


@pytest.fixture
def read(tmp_path):
    def read(name, content, fields=()):
        reading = read_file(write_folder(tmp_path, {name: content}), name, fields)
        passages = [Passage.parse(line.decode()) for line in reading.lines]
        places = [passage.fields.get("page") or passage.fields["line"] for passage in passages]
        return [(p.title, p.text, at) for p, at in zip(passages, places, strict=True)], reading.problem

    return read


CLEAN = {
    "a.txt": ("\nThe café is in\nZürich.\n", [("a", "The café is in Zürich.", 2)]),
    "a.py": ("def f():\n\treturn 'é'\n", [("a", "def f(): return 'é'", 1)]),
    "a.md": ('# The "café"\n\n> It is in\n> Zürich.\n', [('The "café"', '# The "café" It is in Zürich.', 1)]),
    "a.html": (
        "<title>Café</title>\n<nav>Menu</nav><script>x()</script>\n"
        "<p>In <b>Zü</b>rich<!-- no --> &amp;\nBern<p>Yes",
        [("Café", "In Zürich & Bern Yes", 3)],
    ),
    "a.csv": (
        'name,city\nCafé,"Zürich,\nCH"\nBar,\n',
        [("a", "name: Café; city: Zürich, CH", 2), ("a", "name: Bar", 4)],
    ),
    "a.jsonl": (
        '{"title": "Café", "at": {"city": "Zürich"}, "tags": ["x", "y"], "price": 1.50, "none": null}\n',
        [("Café", "title: Café; at.city: Zürich; tags: x, y; price: 1.50", 1)],
    ),
}
SAVED = {
    "clean": lambda name, text: (name, text),
    "BOM": lambda name, text: (name, "\ufeff" + text),
    "CRLF": lambda name, text: (name, text.replace("\n", "\r\n")),
    "CR": lambda name, text: (name, text.replace("\n", "\r")),
    "no last newline": lambda name, text: (name, text.rstrip("\n")),
    "decomposed": lambda name, text: (name, text.replace("é", "e\u0301")),
    "no-break space": lambda name, text: (name, text.replace("is in", "is\xa0in")),
    "upper-case extension": lambda name, text: ("a" + name[1:].upper(), text),
    "accents in the path": lambda name, text: (f"été 2024/{name}", text),
}


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize("name", CLEAN)
def test_a_file_reads_the_same_however_it_was_saved(read, name, saved):
    text, passages = CLEAN[name]
    assert read(*SAVED[saved](name, text)) == (passages, "")


@pytest.mark.parametrize("name", [*CLEAN, "a.pdf", "a.docx"])
def test_an_empty_file_is_no_problem(read, name):
    assert read(name, "") == ([], "")


@pytest.mark.parametrize("name", CLEAN)
@pytest.mark.parametrize(("encoding", "cause"), [("cp1252", "not UTF-8 (see line"), ("utf-16", "UTF-16")])
def test_another_encoding_is_named(read, name, encoding, cause):
    passages, problem = read(name, CLEAN[name][0].encode(encoding))
    assert not passages
    assert cause in problem


def test_a_line_is_raw_utf8_in_the_shape_of_wiki18(tmp_path):
    write_folder(tmp_path, {"é/Cafe\u0301.txt": "\x1b[32m\x07Zü\u00adrich ﬁle\u2028end"})
    assert read_file(tmp_path, "é/Cafe\u0301.txt").lines == [
        '{"id": "é/Cafe\u0301.txt#1", "contents": "\\"Café\\"\\nZürich file end", '
        '"file": "é/Cafe\u0301.txt", "line": 1}\n'.encode()
    ]


def test_a_name_that_is_not_utf8_is_escaped(tmp_path):
    write_folder(tmp_path, {"caf\udce9.txt": "text"})
    assert json.loads(read_file(tmp_path, "caf\udce9.txt").lines[0])["file"] == "caf\\xe9.txt"


@pytest.mark.parametrize(
    ("text", "title"),
    [
        ("---\ntitle: 'Plan'\n---\n# Other", "Plan"),
        ("```sh\n# comment\n```\n# C#", "C#"),
        ("Plan\n====\ntext", "Plan"),
        ("# Plan ##", "Plan"),
        ("text\n## Part", "a"),
    ],
)
def test_markdown_titles(read, text, title):
    assert read("a.md", text)[0][0][0] == title


def test_html_keeps_to_its_declared_encoding_and_its_main_part(read):
    page = '<meta charset="ISO-8859-1"><title>Café | Site</title><div>Sidebar</div>'
    page += "<main><h1>Café</h1>\n<ul><li>€1<li>2</ul></main>Footer"
    assert read("a.htm", page.encode("cp1252")) == ([("Café", "Café €1 2", 1)], "")


def test_html_that_is_too_deep_says_so(read):
    passages, problem = read("a.html", "<p>start</p>" + "<div>" * 5000 + "end")
    assert passages == [("a", "start", 1)]
    assert "the text after line 1" in problem


@pytest.mark.parametrize(
    "text",
    [
        "name;price\nTea;1,50\n",
        "name\tprice\nTea\t1,50\n",
        'name, price\n\nTea, "1,50"\n,\n',
        "sep=;\nname;price\nTea;1,50\n",
    ],
)
def test_tables_as_spreadsheets_save_them(read, text):
    assert [passage[1] for passage in read("a.csv", text)[0]] == ["name: Tea; price: 1,50"]


def test_a_title_above_the_header_is_text(read):
    passages, _ = read("a.csv", "Prices,\n,\nname,price\nTea,2\n")
    assert passages == [("a", "Prices", 1), ("a", "name: Tea; price: 2", 4)]


@pytest.mark.parametrize("above", ["", "Details,,Values,\n", "Exported,today\n"])
@pytest.mark.parametrize("index", ["n", ""])
def test_the_header_is_found_below_notes_and_group_names(read, above, index):
    passages, _ = read("a.csv", f"{above}{index},name,price,size\n1,Tea,2,S\n2,Pie,3,L\n")
    assert passages[-1][1].endswith("2; name: Pie; price: 3; size: L")


@pytest.mark.parametrize(
    ("text", "last"),
    [
        ("Tea,Bern,12\nPie,Basel,3.50\n", "Pie; Basel; 3.50"),
        ("Heidi,1881\nMomo,1973\n", "Momo; 1973"),
        ("Tea,2024-01-31\nPie,2024-02-01\n", "Pie; 2024-02-01"),
        ("city,2023,2024\nBern,1900,4\nBasel,5,6\n", "city: Basel; 2023: 5; 2024: 6"),
        ("city,31/01/2024\nBern,3\n", "city: Bern; 31/01/2024: 3"),
        ("note\nHot; sweet\nCold\nDry\n", "note: Dry"),
    ],
)
def test_values_are_never_taken_for_the_names_of_columns(read, text, last):
    assert read("a.csv", text)[0][-1][1] == last


def test_only_the_fields_named_are_kept(read):
    assert read("a.csv", "Title,Body,id\nTea,Hot,7\n", ["body"]) == ([("Tea", "Body: Hot", 2)], "")
    assert read("a.jsonl", '{"text": "x"}', ["body"]) == ([], "it has none of the fields named; it has text")


def test_bad_json_lines_are_named_and_the_rest_read(read):
    assert read("a.jsonl", '{"a": "\\u0000b\\ud800"}\n{oops\n') == ([("a", "a: b", 1)], "line 2: not JSON")


def test_a_pdf_gives_pages_and_names_those_that_are_scans(read):
    passages, problem = read("a.PDF", pdf(["The budget was ap-", "proved in", "May."], None, [], ["Next."]))
    assert passages == [("a", "The budget was approved in May.", 1), ("a", "Next.", 4)]
    assert problem.startswith("page 2: only images")


def test_a_slow_pdf_is_given_up(read, monkeypatch):
    monkeypatch.setattr(pdf_reader, "MOST_SECONDS", 0.001)
    assert read("a.pdf", pdf(["text"])) == ([], "reading it took more than the limit of 0.001 seconds")


def test_docx_has_tables_headers_and_tracked_insertions(read):
    def fill(document):
        document.add_heading("Café plan")
        change = (
            '<w:{0} xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main">'
            "<w:r><w:{1}>{2}</w:{1}></w:r></w:{0}>"
        )
        paragraph = document.add_paragraph("Open in ")
        paragraph._p.append(parse_xml(change.format("del", "delText", "April")))
        paragraph._p.append(parse_xml(change.format("ins", "t", "May")))
        left, right = document.add_table(1, 2).rows[0].cells
        left.text, right.text = "Rent", "900"
        document.sections[0].header.paragraphs[0].text = "Draft"

    assert read("a.docx", word_file(fill)) == (
        [("Café plan", "Café plan Open in May Rent | 900 Draft", 1)],
        "",
    )


def _zip_of(name, size):
    saved = io.BytesIO()
    with zipfile.ZipFile(saved, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr(name, bytes(size))
    return saved.getvalue()


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.pdf", lambda: pdf(None), "as in a scan"),
        ("a.pdf", lambda: pdf([]), "no text"),
        ("a.pdf", lambda: pdf(["\x01\x03\x04\x05\x06"]), "do not map to characters"),
        ("a.pdf", lambda: pdf(["secret"], encrypted=True), "encrypted"),
        ("a.pdf", lambda: pdf(["text"])[:60], "broken"),
        ("a.docx", lambda: b"\xd0\xcf\x11\xe0rest", "encrypted"),
        ("a.docx", lambda: b"not a zip", "broken"),
        ("a.docx", lambda: _zip_of("word/document.xml", 50_000_001), "limit of 50 MB"),
        ("a.csv", lambda: 'a,b\n1,"2\n3,4\n', "line 2 has a stray or unclosed quote"),
        ("a.html", lambda: '<meta charset="nonsense">x', "unknown encoding"),
        ("a.html", lambda: "<script>draw()</script>", "no text"),
        ("a.rtf", lambda: r"{\rtf1 text}", "save it as DOCX"),
        ("a.js", lambda: "a=1;" * 1000, "minified"),
        ("a.bin", lambda: b"\x7fELF\0", "binary"),
    ],
)
def test_a_file_that_cannot_be_read_has_a_cause(read, name, content, cause):
    passages, problem = read(name, content())
    assert not passages
    assert cause in problem


def test_a_file_past_the_limit_is_refused(tmp_path):
    with (tmp_path / "big.log").open("wb") as file:
        file.truncate(60 * 10**6)
    assert read_file(tmp_path, "big.log").problem == "it has 60 MB, and the limit is 50 MB"

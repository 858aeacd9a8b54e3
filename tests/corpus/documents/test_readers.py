import json
import re

import pytest

from grepseek.corpus.documents.build import build_corpus
from grepseek.corpus.documents.readers import html, markdown, text
from tests.folders import pdf, write_folder, zipped

CLEAN = {
    "a.txt": ("\nThe café is in\nZürich.\n", [("a", "The café is in Zürich.", 2)]),
    "a.py": ("def f():\n\treturn 'é'\n", [("a", "def f():\n\treturn 'é'", 1)]),
    "a.md": ('# The "café"\n\n> It is in\n> Zürich.\n', [('The "café"', "It is in Zürich.", 3)]),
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


@pytest.mark.parametrize("name", [*CLEAN, "a.pdf", "a.docx", "a.xlsx", "a.eml"])
def test_an_empty_file_is_no_problem(read, name):
    assert read(name, "") == ([], "")


@pytest.mark.parametrize("name", CLEAN)
@pytest.mark.parametrize("encoding", ["utf-16", "utf-32"])
def test_text_with_a_mark_reads_like_any_other(read, name, encoding):
    assert read(name, CLEAN[name][0].encode(encoding), encoding="cp1252") == (CLEAN[name][1], "")


@pytest.mark.parametrize("name", CLEAN)
def test_another_encoding_is_read_only_if_it_is_named(read, name):
    text, expected = CLEAN[name]
    passages, problem = read(name, text.encode("cp1252"))
    assert not passages
    assert "not UTF-8 (see line" in problem and problem.endswith("name its encoding with `encoding`")
    for saved in (text.encode("cp1252"), text):
        assert read(name, saved, encoding="cp1252") == (expected, "")


def test_a_line_is_raw_utf8_in_the_shape_of_wiki18(tmp_path):
    write_folder(tmp_path, {"é/Cafe\u0301.txt": "\x1b[32m\x07Zü\u00adrich ﬁle\u2028end"})
    assert build_corpus(tmp_path).corpus.read_text() == (
        '{"id": "é/Cafe\u0301.txt#1", "contents": "\\"Café\\"\\nZürich file end", '
        '"file": "é/Cafe\u0301.txt", "line": 1}\n'
    )


def test_a_name_that_is_not_utf8_is_escaped(tmp_path):
    write_folder(tmp_path, {"caf\udce9.txt": "text"})
    assert json.loads(build_corpus(tmp_path).corpus.read_text())["file"] == "caf\\xe9.txt"


def test_a_soft_hyphen_at_the_end_of_a_line_joins_its_word(read):
    assert read("a.txt", "the bicycle\xad\nshed is\nopen") == ([("a", "the bicycleshed is open", 1)], "")


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        (r"Multi\-AZ in 2\.5 s", "Multi-AZ in 2.5 s"),
        ("must **never** _stay_ `open`", "must never stay open"),
        ("see [the guide](https://example.org/a) &amp; ![a plan](p.png)", "see the guide & a plan"),
        ("early [[Roots|parsnip]] and [[leek]] seeds", "early parsnip and leek seeds\n[Also spelled: Roots]"),
        (
            "use <bucket-name>, <label> or <b>this</b><br>one<!-- no -->",
            "use <bucket-name>, <label> or this one",
        ),
        ("<details><summary>More</summary>\nwords\n</details>", "More words"),
        ("due <del>May</del> June, 10<sup>6</sup> in all", "due ~~May~~ June, 10^6 in all"),
        ("write <a name> or <table name> there", "write <a name> or <table name> there"),
        ("due ~~May~~ June", "due ~~May~~ June"),
        ("3. one\n3. two\n   - [x] inner", "3. one 4. two • [x] inner"),
        ("Run:\n```sh\nif a; then\n  b *c*\n```\nDone", "Run:\nif a; then\n  b *c*\nDone"),
        ("a|b\n-|-\n1||extra", "a | b\n1 |  | extra".replace("  ", " ")),
        ("text\n## GET /users/{id}\nx", "[§ GET /users/{id}]\nx"),
        ('text\n## Part<a name="p"></a> {#part}\nx', "[§ Part]\nx"),
        ("---\ntags: [soil]\n---\nbody", "tags: [soil] body"),
    ],
)
def test_markdown_reads_as_it_is_shown(read, written, shown):
    assert read("a.md", written)[0][-1][1] == shown


@pytest.mark.parametrize(
    ("name", "start", "line"),
    [
        ("a.md", "```\n", "# w{0} *x*\n"),
        ("a.md", "a | b\n-|-\n", "w{0} | x\n"),
        ("a.md", "", "Some w{0} words.\n\n"),
        ("a.html", "<table>\n", "<tr><td>w{0}<td>x\n"),
        ("a.html", "", "<p>Some <b>w{0}</b> words.</p>\n"),
        ("a.py", "", "    w{0} = 1\n\n"),
        ("a.txt", "", "Some w{0} words\n"),
    ],
)
def test_a_file_reads_the_same_in_small_parts(read, monkeypatch, name, start, line):
    content = start + "".join(map(line.format, range(3000)))
    whole, lines = read(name, content), content.split("\n")
    for _, passage, number in whole[0]:
        assert re.search(r"w\d+", passage.rpartition("]\n")[2])[0] in " ".join(lines[number - 1 : number + 2])
    monkeypatch.setattr(markdown, "_PART", 999)
    monkeypatch.setattr(html, "_CHUNK", 99)
    monkeypatch.setattr(text, "_CHUNK", 99)
    assert read(name, content) == whole


@pytest.mark.parametrize(
    ("name", "start", "row"),
    [
        ("a.md", "# T\n## Costs\nRents, in euros.\n\nRoom | 2024\n-|-\n", "Room {0} | {0}\n"),
        (
            "a.html",
            "<h1>T</h1><h2>Costs</h2><table><caption>Rents, in euros.</caption><tr><th>Room<th>2024",
            "<tr><td><p>Room {0}</p><td>{0}",
        ),
    ],
)
def test_every_piece_of_a_table_has_its_headings_caption_and_header(read, name, start, row):
    passages, _ = read(name, start + "".join(map(row.format, range(200))))
    assert passages[0][1].startswith("[§ Costs]\nRents, in euros.\nRoom | 2024\nRoom 0 | 0\n")
    assert len(passages) > 3
    assert all(
        each[1].startswith("[§ Costs]\n[Table: Rents, in euros. Room | 2024]\nRoom") for each in passages[1:]
    )


@pytest.mark.parametrize(
    ("text", "title"),
    [
        ("---\ntitle: 'Plan'\n---\n# Other", "Plan"),
        ("```sh\n# comment\n```\n# C#", "C#"),
        ("Plan\n====\ntext", "Plan"),
        ("# Plan ##", "Plan"),
        ("text\n## Part", "a"),
        ("# Untitled\ntext", "a"),
    ],
)
def test_markdown_titles(read, text, title):
    assert read("a.md", text)[0][0][0] == title


def test_html_keeps_to_its_declared_encoding_and_reads_all_but_navigation(read):
    page = '<meta charset="ISO-8859-1"><title>Café | Site</title><div>Sidebar</div>'
    page += "<main><h1>Café</h1>\n<ul><li>€1<li>2</ul></main>Footer"
    page += '<nav>Home</nav><div role="navigation">Up</div><ul id="inland-navigation"><li>Locks</ul>'
    page += '<ul class="menu"><li>Soup</ul>'
    passages = [("Café", "Sidebar", 1), ("Café", "€1 2", 2), ("Café", "Footer Locks Soup", 2)]
    assert read("a.htm", page.encode("cp1252")) == (passages, "")


def test_the_main_part_of_a_page_gives_its_title_and_shares_no_headings(read):
    page = "<header><h1>Site</h1>3 May</header><nav>Home<main><h1>Roof</h1><h2>Cost</h2>900</main>Mill Lane"
    assert read("a.html", page)[0] == [
        ("Roof", "[§ Site]\n3 May", 1),
        ("Roof", "[§ Cost]\n900", 1),
        ("Roof", "Mill Lane", 1),
    ]


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        (
            "<p>Fee: <s>40</s> 30, on the 1<sup>st</sup>, for 10<sup>6</sup>",
            "Fee: ~~40~~ 30, on the 1st, for 10^6",
        ),
        ('<ol start="4"><li>Pay<ul><li>soon</ul><li>Leave</ol>', "4. Pay soon 5. Leave"),
        ('<ol type="a"><li>Pay<li value="7">Go<li>Rest</ol>', "a. Pay g. Go h. Rest"),
        ('<ol reversed start="3"><li>Pay<li>Go</ol>', "3. Pay 2. Go"),
        ("<ol><li>Pay<li></ol><p>Signed, 2^e times", "1. Pay Signed, 2^e times"),
        (
            '<table><thead><tr><th rowspan="2">Name<th>Price</thead><tbody><tr><td>Apple<td>3</table>',
            "Name | Price\nApple | 3",
        ),
        (
            '<table><tr><td>a<td>b<td rowspan="2">c<tr><td>d<tr><td>e<td>f<td>g</table>',
            "a | b | c\nd | | c\ne | f | g",
        ),
        (
            '<table><tr><td>a<td>b<td>c<tr><td rowspan="2" colspan="2">d<td>1<tr><td>2'
            "<tr><td>e<td><td>3</table>",
            "a | b | c\nd | | 1\nd | | 2\ne | | 3",
        ),
        ('<table><tr><td>a<td>b<tr><td rowspan="0">c<td>1<tr><td>2</table>', "a | b\nc | 1\nc | 2"),
        ('<script>x = "<main>"</script><p>Kept', "Kept"),
        (
            '<table><tr><th>Town<th>Year<tr><td rowspan="2">Bern<td>2023<tr><td>2024</table>',
            "Town | Year\nBern | 2023\nBern | 2024",
        ),
    ],
)
def test_html_keeps_what_changes_the_meaning(read, written, shown):
    assert read("a.html", written) == ([("a", shown, 1)], "")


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


def test_a_title_above_the_header_stays_with_each_record(read):
    passages, _ = read("a.csv", "Prices,\n,\nname,price\nTea,2\n")
    assert passages == [("a", "[§ Prices]\nname: Tea; price: 2", 4)]


@pytest.mark.parametrize("above", ["", "Details,,Values,\n", "Exported,today\n"])
@pytest.mark.parametrize("index", ["n", ""])
def test_the_header_is_found_below_notes_and_group_names(read, above, index):
    passages, _ = read("a.csv", f"{above}{index},name,price,size\n1,Tea,2,S\n2,Pie,3,L\n")
    assert passages[-1][1].endswith("2; name: Pie; price: 3; size: L")


@pytest.mark.parametrize(
    ("text", "last"),
    [
        ("Tea,Bern,12\nPie,Basel,3.50\n", "Pie; Basel; 3.50"),
        ("Tea,Bern\nPie,Basel\nJam,Chur\n", "Jam; Chur"),
        ("Heidi,1881\nMomo,1973\n", "Momo; 1973"),
        ("Tea,2024-01-31\nPie,2024-02-01\n", "Pie; 2024-02-01"),
        ("city,2023,2024\nBern,1900,4\nBasel,5,6\n", "city: Basel; 2023: 5; 2024: 6"),
        ("city,31/01/2024\nBern,3\n", "city: Bern; 31/01/2024: 3"),
        ("Oak,absent\nAsh,71\nElm,64\n", "Elm; 64"),
        ("item,mass,price\n,kg,EUR\nTea,2,3\nPie,4,5\n", "item: Pie; mass (kg): 4; price (EUR): 5"),
        (
            ",North,,South,\nitem,min,max,min,max\nTea,1,2,3,4\nPie,5,6,7,8\n",
            "item: Pie; North min: 5; North max: 6; South min: 7; South max: 8",
        ),
        ("note\nHot; sweet\nCold\nDry\n", "note: Dry"),
    ],
)
def test_values_are_never_taken_for_the_names_of_columns(read, text, last):
    assert read("a.csv", text)[0][-1][1] == last


@pytest.mark.parametrize("first", ["EUR,USD", "[deleted],[deleted]", "m,l"])
def test_a_first_record_that_looks_like_units_is_kept(read, first):
    passages, _ = read("a.csv", f"source,target\n{first}\nSEK,NOK\nDKK,CZK\n")
    texts = ["source: {}; target: {}".format(*row.split(",")) for row in (first, "SEK,NOK", "DKK,CZK")]
    assert [text for _, text, _ in passages] == texts


def test_a_field_is_named_without_its_unit(read):
    passages, _ = read("a.csv", "city,id,weight\n,,(kg)\nParis,1,3\nRome,2,4\n", ["city", "weight"])
    assert passages[0][1] == "city: Paris; weight (kg): 3"


def test_only_the_fields_named_are_kept(read):
    assert read("a.csv", "Title,Body,id\nTea,Hot,7\n", ["body"]) == ([("Tea", "Body: Hot", 2)], "")
    assert read("a.jsonl", '{"text": "x"}', ["body"]) == ([], "it has none of the fields named; it has text")


def test_bad_json_lines_are_named_and_the_rest_read(read):
    assert read("a.jsonl", '{"a": "\\u0000b\\ud800"}\n{oops\n') == ([("a", "a: b", 1)], "line 2: not JSON")


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.pdf", lambda: pdf(None), "OCR found none"),
        ("a.pdf", lambda: pdf([]), "no text"),
        ("a.pdf", lambda: pdf(["\x01\x03\x04\x05\x06"]), "its fonts give the wrong letters"),
        ("a.pdf", lambda: pdf(["secret"], encrypted=True), "encrypted"),
        ("a.pdf", lambda: pdf(["text"])[:60], "broken"),
        ("a.docx", lambda: b"\xd0\xcf\x11\xe0rest", "encrypted"),
        ("a.docx", lambda: b"not a zip", "broken"),
        ("a.docx", lambda: zipped({"word/document.xml": bytes(50_000_001)}), "limit of 50 MB"),
        ("a.csv", lambda: 'a,b\n1,"2\n3,4\n', "line 2 has a stray or unclosed quote"),
        *[(f"a.{kind}", lambda: b"words", "broken") for kind in ("xlsx", "pptx", "odt", "epub", "rtf")],
        *[(f"a.{kind}", lambda: zipped({"a": "b"}), "broken") for kind in ("xlsx", "pptx", "odt", "epub")],
        ("a.mbox", lambda: "words", "not a mailbox"),
        ("a.ipynb", lambda: "{", "not JSON"),
        ("a.ipynb", lambda: '{"worksheets": []}', "format 4"),
        ("a.html", lambda: '<meta charset="nonsense">é', "unknown encoding"),
        ("a.html", lambda: "<script>draw()</script>", "no text"),
        ("a.pages", lambda: "text", "save it as DOCX"),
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
    assert build_corpus(tmp_path).problems == [("big.log", "it has 60 MB, and the limit is 50 MB")]

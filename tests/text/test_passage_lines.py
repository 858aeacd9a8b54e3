import json

from grepseek.text.display import (
    citation,
    heading_path,
    place,
    source_of,
    with_id,
    with_place,
    without_labels,
    without_place,
)
from grepseek.text.passage import (
    DOCUMENT_LINE,
    Passage,
    corpus_line,
    is_built_corpus,
    line_with_text,
    with_labels,
)

TEXT = with_labels(["Rent", "Dates"], "Month | Due", "May | £9", [("Also spelled:", "GBP")])
LINE = corpus_line("lease.pdf#1", 'The "Mill" lease', TEXT, {"file": "lease.pdf", "page": 3})


def test_a_line_is_read_as_it_was_written():
    passage = Passage.parse(LINE.decode())
    assert passage == Passage(TEXT, 'The "Mill" lease', "lease.pdf#1", {"file": "lease.pdf", "page": 3})
    assert passage.parts() == ("Rent > Dates", "Month | Due", "May | £9")
    assert is_built_corpus(LINE)


def test_the_example_for_models_is_a_line_as_they_are_written():
    line = corpus_line(
        "FILE#2", "TITLE", with_labels(["HEADING"], "", "TEXT", []), {"file": "FILE", "page": 2}
    )
    assert line.decode() == DOCUMENT_LINE + "\n"


def test_a_line_that_was_cut_inside_an_escape_is_read():
    assert Passage.parse_start(r'{"id": "1", "contents": "\"Bern\"\nNear Z\u00') == Passage(
        "Near Z", "Bern", "1"
    )


def test_another_text_leaves_the_form_of_a_line():
    line = line_with_text('{"_id": 7, "title": "Bern", "text": "A city"}', "A city", "A …")
    assert json.loads(line) == {"_id": 7, "title": "Bern", "text": "A …"}


def test_the_forms_of_a_passage():
    passage = Passage.parse(LINE.decode())
    readable = 'The "Mill" lease: [§ Rent > Dates] [Table: Month | Due] May | £9'
    assert with_place(passage) == f"{readable} [lease.pdf, page 3]"
    assert without_place(with_place(passage)) == readable
    assert with_id(passage) == f"[id lease.pdf#1] {readable}"
    assert heading_path(passage) == 'The "Mill" lease > Rent > Dates'
    source = source_of(passage)
    assert without_labels(source["text"]) == "May | £9"
    assert citation(source | {"text": "May"}) == 'lease.pdf, page 3 (The "Mill" lease): May'


def test_a_line_of_plain_text_has_no_place():
    passage = Passage.parse("Just words")
    assert (place(passage.fields), with_place(passage), with_id(passage)) == ("", "Just words", "Just words")

import pypdfium2
import pytest

from grepseek import open_corpus
from grepseek.corpus.documents.readers import apart
from grepseek.corpus.documents.readers.pdf import reader
from grepseek.corpus.documents.readers.pdf.words import mended
from tests.folders import pdf


def test_pages_are_given(read):
    passages, problem = read("a.PDF", pdf(["Approved in", "May."], None, [], ["Next."], title="Document"))
    assert passages == [("a", "Approved in May.", 1), ("a", "Next.", 4)]
    assert not problem


def test_a_slow_one_is_given_up(read, monkeypatch):
    monkeypatch.setattr(apart, "MOST_SECONDS", 0.001)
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


def test_a_head_on_both_of_two_pages_stays_out_of_the_sentence_that_crosses(read):
    pages = [
        ["Parish notes", *[""] * 5, body, str(at)]
        for at, body in enumerate(["the copper", "kettle is hot."], 1)
    ]
    assert "[Runs on to page 2: the copper kettle is hot.]" in read("a.pdf", pdf(*pages))[0][0][1]


def test_two_columns_that_were_drawn_by_rows_are_read_in_turn(read):
    left = [
        "The survey of the pond found that",
        "the gate leaks along its lower edge",
        "whenever the water is high. It will",
        "need new boards in the autumn.",
    ]
    right = [
        "Bird counts were higher than in any",
        "year since records began. A pair of",
        "grebes nested among the reeds on",
        "the island near the northern bank.",
    ]
    [(_, text, _)], _ = read(
        "a.pdf", pdf([{0: one, 260: other} for one, other in zip(left, right, strict=True)])
    )
    assert text == " ".join(left + right)


def test_a_file_that_is_attached_is_read(tmp_path):
    document = pypdfium2.PdfDocument(pdf(["See the list."]))
    document.new_attachment("list.csv").set_data(b"item,count\nRivets,875\n")
    document.save(tmp_path / "a.pdf")
    with open_corpus(tmp_path) as corpus:
        found = [(each.member, each.text) for each in corpus.passages("a.pdf")]
    assert found == [("", "See the list."), ("list.csv", "item: Rivets; count: 875")]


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


def test_a_raised_note_does_not_join_the_figure_before_it(read):
    assert read("a.pdf", pdf(["It cost 250) Tj /F 7 Tf (1) Tj /F 12 Tf ( in all."]))[0] == [
        ("a", "It cost 250^1 in all.", 1)
    ]


def test_a_long_one_that_is_read_in_parts_has_its_pages_in_order(read, monkeypatch):
    monkeypatch.setattr(reader, "_BYTES_A_PROCESS", 1)
    monkeypatch.setattr(reader, "threads", lambda: 3)
    passages, _ = read("a.pdf", pdf(*([f"{word}."] for word in ("Oak", "Ash", "Elm", "Yew"))))
    assert [each[1:] for each in passages] == [("Oak.", 1), ("Ash.", 2), ("Elm.", 3), ("Yew.", 4)]

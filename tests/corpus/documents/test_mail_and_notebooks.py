import json
from email.message import EmailMessage

import pytest


def message(subject, body, **options):
    mail = EmailMessage()
    mail["From"], mail["Subject"] = "club@example.org", subject
    mail.set_content(body, **options)
    return mail


@pytest.mark.parametrize("cte", ["quoted-printable", "base64", "8bit"])
@pytest.mark.parametrize("charset", ["utf-8", "iso-8859-1"])
def test_a_message_is_decoded(read, cte, charset):
    content = message("Fête", "> The summer\n> fête is on.", cte=cte, charset=charset).as_bytes()
    assert read("a.eml", content) == (
        [("Fête", "From: club@example.org; Subject: Fête The summer fête is on.", 1)],
        "",
    )


@pytest.mark.parametrize("cte", ["quoted-printable", "base64", "8bit"])
@pytest.mark.parametrize("line_end", [b" \r\n", b"\t\n", b"\r"])
def test_a_message_whose_line_ends_were_changed_reads_the_same(read, cte, line_end):
    body = ("The summer fête is on. " * 8).strip()
    lines = message("Fête", body, cte=cte).as_bytes().splitlines()
    content = b"".join(line + (line_end if line else line_end.lstrip(b" \t")) for line in lines)
    assert read("a.eml", content) == ([("Fête", f"From: club@example.org; Subject: Fête {body}", 1)], "")


def test_a_mailbox_numbers_its_messages_and_names_what_it_does_not_read(read):
    first, second = message("One", "See the HTML."), message("Two", "Plain.")
    first.add_alternative("<p>Rich <b>text</b>.</p>", subtype="html")
    second.add_attachment(b"%PDF", "application", "pdf", filename="lease.pdf")
    second.add_attachment(message("Old", "Forwarded."))
    passages, problem = read(
        "a.mbox", b"".join(b"From x\n%s\n" % each.as_bytes() for each in (first, second))
    )
    assert [(title, number) for title, _, number in passages] == [("One", 1), ("Two", 2)]
    assert passages[0][1].endswith("One Rich text.")
    assert passages[1][1].endswith(
        "Plain. Attached: lease.pdf From: club@example.org; Subject: Old Forwarded."
    )
    assert problem == "what is attached: lease.pdf"


def test_a_notebook_gives_its_cells_and_their_text(read):
    outputs = [
        {"text": ["1\n", "2\n"]},
        {"data": {"image/png": "iVBOR"}},
        {"ename": "KeyError", "evalue": "x"},
    ]
    cells = [
        {"cell_type": "markdown", "source": ["# Rain\n", "## Gauge\n", "It **rose**."]},
        {"cell_type": "code", "source": ["for x in y:\n", "    print(x)"], "outputs": outputs},
        {"cell_type": "code", "source": [], "outputs": []},
    ]
    code = "[§ Gauge]\nfor x in y:\n    print(x)\nOutput: 1\n2\n\nOutput: KeyError: x"
    assert read("a.ipynb", json.dumps({"cells": cells})) == (
        [("Rain", "[§ Gauge]\nIt rose.", 1), ("Rain", code, 2)],
        "",
    )


def test_a_line_that_starts_with_from_stays_in_its_message(read):
    content = b"From x\n%s\nFrom May it is shut.\nSorry.\n" % message("One", "Note:").as_bytes()
    [(_, text, number)], _ = read("a.mbox", content)
    assert number == 1 and text.endswith("Note: From May it is shut. Sorry.")


def test_text_after_an_unescaped_from_keeps_its_encoding_and_every_line(read):
    first = message("One", "Hi.\n\nFrom here on\nNote: the café shuts.", charset="latin-1", cte="8bit")
    content = b"From x\n%s\nFrom - Mon Jan  1 09:00:00 2024\nStatus: O\n%s" % (
        first.as_bytes(),
        message("Two", "Bye.").as_bytes(),
    )
    [(_, one, _), (_, two, number)], problem = read("a.mbox", content)
    assert one.endswith("Hi. From here on Note: the café shuts.")
    assert (two[-4:], number, problem) == ("Bye.", 2, "")


def test_the_plain_text_stands_in_for_a_page_with_only_an_image(read):
    mail = message("One", "Doors open at six.")
    mail.add_alternative('<img src="poster.png">', subtype="html")
    assert read("a.eml", mail.as_bytes())[0][0][1].endswith("Doors open at six.")


def test_an_output_that_is_only_html_is_read(read):
    data = {"text/plain": ["<IPython.core.display.HTML object>"], "text/html": ["<p>Mean: <b>7</b></p>"]}
    cells = [{"cell_type": "code", "source": ["show()"], "outputs": [{"data": data}]}]
    assert read("a.ipynb", json.dumps({"cells": cells}))[0] == [("a", "show()\nMean: 7", 1)]

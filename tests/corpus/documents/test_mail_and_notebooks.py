import base64
import json
from email.message import EmailMessage

import pytest

from tests.folders import pdf, word_file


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
        "Plain. From: club@example.org; Subject: Old Forwarded. Attached: lease.pdf"
    )
    assert problem == "lease.pdf (message 2): it is broken, or not a PDF"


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


def part(headers, content):
    return b"%s\nContent-Transfer-Encoding: base64\n\n%s" % (headers.encode(), base64.encodebytes(content))


def multipart(kind, *parts):
    gap = f"\n--{kind}".encode()
    return f"Content-Type: multipart/{kind}; boundary={kind}\n".encode() + gap.join(
        [b"", *(b"\n" + each for each in parts), b"--\n"]
    )


PDF, PLAIN = pdf(["Total 80."]), b"\nHello."


@pytest.mark.parametrize(
    ("headers", "content", "name"),
    [
        ("Content-Type: application/pdf", PDF, "attachment.pdf"),
        ("Content-Type: application/octet-stream", PDF, "attachment.pdf"),
        ("Content-Type: application/octet-stream; name=A.PDF", PDF, "A.PDF"),
        ("Content-Type: text/plain; charset=utf-8; name=a.pdf", PDF, "a.pdf"),
        ("Content-Disposition: attachment; filename*0*=x-gbk''%B2%D6; filename*1=.pdf", PDF, "仓.pdf"),
        ('Content-Type: application/pdf; name="=?windows-874?Q?=A1.pdf?="', PDF, "ก.pdf"),
        ('Content-Type: application/pdf; name="fête.pdf"', PDF, "fête.pdf"),
        (
            "Content-Type: application/vnd.openxmlformats-officedocument.wordprocessingml.document",
            word_file(lambda document: document.add_paragraph("Total 80.")),
            "attachment.docx",
        ),
    ],
    ids=range(8),
)
def test_an_attachment_is_read_however_it_is_named(read, headers, content, name):
    passages, problem = read("a.eml", multipart("mixed", PLAIN, part(headers, content)))
    assert (passages[1][1:3], problem) == (("Total 80.", name), "")


def test_a_text_attachment_is_read_as_its_kind_in_its_charset(read):
    table = part("Content-Type: text/csv; charset=koi8-r", "name,price\nЧай,2\n".encode("koi8-r"))
    page = part(
        "Content-Type: text/html; charset=cp1251; name=a.html", "<meta charset=cp1251>Чай".encode("cp1251")
    )
    passages, _ = read("a.eml", multipart("mixed", PLAIN, table, page))
    assert [each[1:3] for each in passages[1:]] == [
        ("name: Чай; price: 2", "attachment.csv"),
        ("Чай", "a.html"),
    ]


@pytest.mark.parametrize(
    "content",
    [
        multipart("alternative", PLAIN, multipart("mixed", part("Content-Type: application/pdf", PDF))),
        multipart(
            "alternative", multipart("mixed", PLAIN, part("Content-Type: application/pdf", PDF)), PLAIN
        ),
        b"Content-Type: message/rfc822\n\n"
        + multipart("mixed", PLAIN, part("Content-Type: application/pdf", PDF)),
        part(
            "Content-Type: message/rfc822",
            multipart("mixed", PLAIN, part("Content-Type: application/pdf", PDF)),
        ),
    ],
    ids=range(4),
)
def test_an_attachment_is_found_under_an_alternative_or_a_forwarded_message(read, content):
    assert read("a.eml", content) == (
        [("a", "Hello.", 1), ("attachment", "Total 80.", "attachment.pdf", 1, 1)],
        "",
    )


@pytest.mark.parametrize(
    ("label", "content", "text"),
    [
        ("windows-874", "กุญแจ".encode("cp874"), "กุญแจ"),
        ("x-gbk", "仓库".encode("gbk"), "仓库"),
        ("ks_c_5601-1987", "똠얌꿍".encode("cp949"), "똠얌꿍"),
        ("iso-2022-jp", b"\x1b$B-!2q\x1b(B", "①会"),
    ],
)
def test_a_label_means_the_same_in_a_subject_and_a_body(read, label, content, text):
    # The first word ends in the middle of a letter.
    words = "\n ".join(
        f"=?{label}?B?{base64.b64encode(each).decode()}?=" for each in (content[:1], content[1:])
    )
    mail = part(f"Subject: Re: {words}\nContent-Type: text/plain; charset={label}", content)
    [(title, shown, _)], problem = read("a.eml", mail)
    assert (title, shown.replace(" ", ""), problem) == (f"Re: {text}", f"Subject:Re:{text}{text}", "")


@pytest.mark.parametrize(
    "subject", [b"=?x-none?Q?caf=E9?=", b"=?utf-8?Q?caf=E9?=", b"caf\xe9", b"=?utf-8?B?A?="]
)
def test_a_header_that_cannot_be_decoded_is_named(read, subject):
    passages, problem = read("a.eml", b"Subject: %s\n\nHello." % subject)
    assert passages == [("a", "Hello.", 1)] and problem.startswith("message 1: its Subject line: ")


@pytest.mark.parametrize("encoding", ["utf-8", "koi8-r"])
def test_a_bare_subject_is_utf_8_or_in_the_bodys_encoding(read, encoding):
    content = "Subject: Чай\nContent-Type: text/plain; charset=koi8-r\n\n".encode(encoding)
    assert read("a.eml", content) == ([("Чай", "Subject: Чай", 1)], "")


def test_an_encrypted_message_is_named(read):
    passages, problem = read("a.eml", multipart("encrypted", b"\n-----BEGIN PGP MESSAGE-----\nhQEMA"))
    assert not passages and problem.startswith("message 1: it is encrypted")


def test_a_message_that_thunderbird_has_deleted_is_not_read(read):
    content = b"From x\nX-Mozilla-Status: 0009\n\nGone.\n\nFrom x\nX-Mozilla-Status: 0001\n\nHere.\n"
    assert read("a.mbox", content) == ([("a", "Here.", 2)], "")


@pytest.mark.parametrize("line_end", [b"\n", b"\r\n"])
def test_apple_mails_count_and_list_are_not_text_and_its_absent_attachments_are_named(read, line_end):
    mail = multipart(
        "mixed", PLAIN, part("Content-Type: application/pdf; name=a.pdf\nX-Apple-Content-Length: 9", b"")
    )
    content = b'%d   \n%s<?xml version="1.0"?>\n<plist version="1.0"><dict/></plist>\n' % (len(mail), mail)
    passages, problem = read("1.partial.emlx", content.replace(b"\n", line_end))
    assert passages == [("1.partial", "Hello. Attached: a.pdf", 1)]
    assert problem.startswith("a.pdf (message 1): Apple Mail keeps it apart")


def test_an_invitation_has_its_details(read):
    mail = message("Review", "Bring the plans.")
    calendar = [
        *("BEGIN:VTIMEZONE", "DTSTART:16010101T030000", "END:VTIMEZONE", "BEGIN:VEVENT"),
        *("DTSTART;TZID=Europe/Rome:20270105T100000", "LOCATION:Room Ze", " bra\\, upstairs"),
        *("DESCRIPTION:Bring the\\nplans.", "END:VEVENT"),
    ]
    mail.add_alternative("\n".join(calendar), subtype="calendar")
    [(_, text, _)], _ = read("a.eml", mail.as_bytes())
    assert text.endswith(
        "Bring the plans. Starts: 2027-01-05 10:00 Europe/Rome; Location: Room Zebra, upstairs"
    )


def test_a_message_whose_status_says_deleted_is_passed_over(read):
    content = b"From x\nX-Status: AD\n\nGone.\n\nFrom x\nX-Status: A\n\nHere.\n"
    assert [each[1:] for each in read("a.mbox", content)[0]] == [("Here.", 2)]

import compressed_rtf
import pytest

from tests.folders import pdf
from tests.outlook_files import message, msg

SUBJECT, BODY, RTF, HTML, CODE_PAGE, INTERNET_CODE_PAGE = 0x37, 0x1000, 0x1009, 0x1013, 0x3FFD, 0x3FDE
FROM_HTML = (
    rb"{\rtf1\ansi\ansicpg1251\fromhtml1 {\fonttbl{\f0\fcharset204 Arial;}}{\*\htmltag19 <html>}"
    rb"{\*\htmltag64 <p>}\htmlrtf {\f0\htmlrtf0 \'cf\'f0\'e8\'e2\'e5\'f2."
    rb"\htmlrtf\par}\htmlrtf0 {\*\htmltag72 </p>}}"
)


def test_a_message_has_its_people_date_attachments_and_embedded_messages(read):
    inner = message(
        {SUBJECT: "Old", BODY: "Forwarded."}, attachments=[{0x3707: "b.csv", 0x3701: b"n,cost\nTea,2"}]
    )
    content = msg(
        {SUBJECT: "Van", BODY: "It is\r\nbooked.", 0x0C1A: "Ann", 0x0C1F: "/O=FIRM", 0x5D01: "ann@a.org"}
        | {0x39: 133485408000000000},
        [{0x3001: "Bo", 0x3003: "bo@a.org", 0x0C15: 1}, {0x3001: "Cy", 0x0C15: 2}],
        [
            {0x3704: "QUOTE~1.PDF", 0x3707: "quote.pdf", 0x3701: pdf(["It costs 80."])},
            {0x3705: 5, 0x3701: inner},
            {0x3705: 2, 0x3707: "far.docx"},
        ],
    )
    text = (
        "From: Ann <ann@a.org>; To: Bo <bo@a.org>; Cc: Cy; Date: Mon, 01 Jan 2024 00:00:00 +0000; "
        "Subject: Van It is booked. Attached: quote.pdf "
        "Subject: Old Forwarded. Attached: b.csv Attached: far.docx"
    )
    assert read("a.msg", content) == (
        [
            ("Van", text, 1),
            ("quote", "It costs 80.", "quote.pdf", 1, 1),
            ("b", "n: Tea; cost: 2", "b.csv", 1, 2),
        ],
        "far.docx (message 1): the message has only a link to it",
    )


@pytest.mark.parametrize(
    "properties",
    [
        {BODY: "Привет."},
        {BODY: ("Привет.\0".encode("cp1251"),), CODE_PAGE: 1251},
        {BODY: ("Привет.".encode("cp1251"),), INTERNET_CODE_PAGE: 20866},
        {HTML: "<p>Привет.</p>".encode("koi8-r"), INTERNET_CODE_PAGE: 20866},
        {HTML: "<p>Привет.</p>"},
        {HTML: b"<img src=a.png>", BODY: "Привет."},
        {RTF: compressed_rtf.compress(FROM_HTML)},
        {RTF: compressed_rtf.compress(FROM_HTML, compressed=False)},
    ],
)
def test_each_form_of_body_reads_alike(read, properties):
    assert read("a.msg", msg(properties)) == ([("a", "Привет.", 1)], "")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (msg({BODY: (b"caf\xe9",)}), "message 1: its encoding is not UTF-8"),
        (msg({RTF: b"x" * 30}), "message 1: its text is damaged"),
        (msg({BODY: "Text."})[:5000], "it is broken"),
        (b"Not a message.", "it is broken, or not an Outlook message"),
    ],
    ids=range(4),
)
def test_what_cannot_be_read_is_named(read, content, cause):
    passages, problem = read("a.msg", content)
    assert not passages and problem.startswith(cause)

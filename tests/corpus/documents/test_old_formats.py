"""DOC and PPT, put together from their specifications, and files that only have the name of an old format."""

from struct import pack, pack_into

import pytest

from grepseek.corpus.documents.readers import apart
from tests.corpus.documents.test_sheets import ods, xls, xlsx
from tests.folders import word_file

END, FREE = 0xFFFFFFFE, 0xFFFFFFFF


def compound_file(streams):
    """Of up to three streams, each padded so that it needs no small sectors."""
    chain, body, entries = [0xFFFFFFFD, END], b"", [("Root Entry", 5, FREE, 1, END, 0)]
    for at, name in enumerate(sorted(streams, key=lambda name: (len(name), name.upper())), 1):
        content = streams[name].ljust(4096, b"\0")
        entries.append((name, 2, at + 1 if at < len(streams) else FREE, FREE, len(chain), 4096))
        chain += [*range(len(chain) + 1, len(chain) + 8), END]
        body += content
    directory = b"".join(
        pack(
            "<64sHBBIII36xIQ",
            name.encode("utf-16-le"),
            2 * len(name) + 2,
            kind,
            1,
            FREE,
            right,
            child,
            *place,
        )
        for name, kind, right, child, *place in entries
    )
    header = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + pack(
        "<16x5H10x9I", 62, 3, 0xFFFE, 9, 6, 1, 1, 0, 4096, END, 0, END, 0, 0
    )
    table = pack(f"<{len(chain)}I", *chain)
    return header.ljust(512, b"\xff") + table.ljust(512, b"\xff") + directory.ljust(512, b"\0") + body


def doc(runs, comment="", flags=0):
    """A run is its text and the code of a property that is on in it."""
    main, body = bytearray(4096), "".join(text for text, _ in runs)
    text = (body + comment).encode("utf-16-le")
    main[1024 : 1024 + len(text)] = text
    pack_into("<HH6xH", main, 0, 0xA5EC, 0xC1, flags)
    pack_into("<5I", main, 0x4C, len(body), 0, 0, 0, len(comment))
    end = 1024
    pack_into("<I", main, 2048, end)
    for at, (words, code) in enumerate(runs):
        pack_into("<I", main, 2052 + 4 * at, end := end + 2 * len(words))
        main[2052 + 4 * len(runs) + at] = 100 + 2 * at if code else 0
        pack_into("<BHB", main, 2248 + 4 * at, 3, code, 1)
    main[2559] = len(runs)
    table = pack("<3I", 1024, end, 4) + pack("<BIIIHIH", 2, 16, 0, len(text) // 2, 0, 1024, 0)
    for where, start, size in [(0xFA, 0, 12), (0x1A2, 12, 21), (0x112, 100, 100)]:
        pack_into("<II", main, where, start, size)
    return compound_file({"WordDocument": bytes(main), "0Table": table})


def record(kind, *parts, instance=0, is_atom=False):
    body = b"".join(parts)
    return pack("<HHI", instance << 4 | (0 if is_atom else 15), kind, len(body)) + body


def atom(kind, layout, *values, instance=0):
    return record(kind, pack(f"<{layout}", *values), instance=instance, is_atom=True)


def words(text, role=4):
    return atom(0x0F9F, "I", role) + record(0x0FA0, text.encode("utf-16-le"), is_atom=True)


def box(text, left=0, top=0):
    return record(0xF004, atom(0xF00F, "4i", left, top, left + 9, top + 9), record(0xF00D, words(text)))


def ppt(token=0xE391C05F):
    cells = [("Hive", 0, 0), ("2023", 9, 0), ("2024", 18, 0), ("12", 18, 9), ("A", 0, 9)]
    grid = record(
        0xF003, record(0xF004, atom(0xF122, "HI", 0x039F, 1, instance=1)), *(box(*c) for c in cells)
    )
    slides = [atom(0x03F3, "5I", 3, 0, 0, 256, 0), words("Bees", 0), atom(0x03F3, "5I", 2, 0, 0, 257, 0)]
    notes = record(0x0FF0, atom(0x03F3, "5I", 4, 0, 0, 300, 0), instance=2)
    objects = [
        record(0x03E8, record(0x0FF0, *slides), notes),
        record(0x03EE, grid),
        record(0x03EE, atom(0x03EF, "16xI4x", 300), box("Пчёлы swarm")),
        record(0x03F0, box("in May"), box("*")),
    ]
    content, places = record(0x03EE, box("An older version")), []
    for each in objects:
        places.append(len(content))
        content += each
    directory = atom(0x1772, "5I", 4 << 20 | 1, *places)
    user = pack("<12xII", token, len(content + directory))
    content += directory + atom(0x0FF5, "12xII8x", len(content), 1)
    return compound_file({"PowerPoint Document": content, "Current User": user})


def test_doc_marks_what_is_hidden_struck_out_or_deleted_and_has_its_comments(read):
    runs = [("Café ", 0), ("rent ", 0x0836), ("900 ", 0x083C), ("800", 0x2A53), (" or ", 0), ("750", 0x0800)]
    expected = "Café rent [hidden: 900] ~~800~~ or ~~750~~ 700"
    content = doc([*runs, (" 700\r", 0)], "\x05Too much\r")
    assert read("a.doc", content) == ([("a", expected, 1), ("a", "Comment: Too much", 2)], "")


def test_ppt_has_its_slides_in_the_order_shown_with_their_notes_and_tables(read):
    expected = [("Bees", "Пчёлы swarm in May", 1), ("Bees", "Hive | 2023 | 2024\nA | | 12", 2)]
    assert read("a.ppt", ppt()) == (expected, "")


STOCK = "Item|Count/Rivets|875"
EXCEL_XML = """<?xml version="1.0"?><Workbook xmlns="urn:schemas-microsoft-com:office:spreadsheet"
xmlns:ss="urn:schemas-microsoft-com:office:spreadsheet"><Worksheet ss:Name="S"><Table>
<Row><Cell><Data>Item</Data></Cell><Cell><Data>Size</Data></Cell><Cell><Data>Count</Data></Cell></Row>
<Row><Cell><Data>Rivets</Data></Cell><Cell ss:Index="3"><Data ss:Type="Number">875.0</Data></Cell></Row>
</Table></Worksheet></Workbook>"""


@pytest.mark.parametrize(
    ("name", "content", "end"),
    [
        ("a.doc", lambda: r"{\rtf1 Copper {\b rivets}\par}", "Copper rivets"),
        ("a.doc", lambda: word_file(lambda each: each.add_paragraph("Copper rivets")), "Copper rivets"),
        ("a.doc", lambda: "\ufeff<html><p>Copper <b>rivets</b>", "Copper rivets"),
        (
            "a.doc",
            lambda: "MIME-Version: 1.0\nContent-Type: text/html\n\n<p>Copper rivets</p>",
            "Copper rivets",
        ),
        ("a.doc", lambda: "Copper rivets", "Copper rivets"),
        ("a.doc", lambda: xls(STOCK), "Item: Rivets; Count: 875"),
        ("a.xls", lambda: xlsx(STOCK), "Item: Rivets; Count: 875"),
        ("a.xls", lambda: ods(STOCK), "Item: Rivets; Count: 875"),
        ("a.xls", lambda: EXCEL_XML, "Item: Rivets; Count: 875"),
        ("a.xls", lambda: "Item\tCount\nRivets\t875\n".encode("utf-16"), "Item: Rivets; Count: 875"),
        ("a.xls", lambda: "<table><tr><td>Item<td>Count<tr><td>Rivets<td>875</table>", "Rivets | 875"),
    ],
)
def test_a_file_is_read_as_what_it_is(read, name, content, end):
    passages, problem = read(name, content())
    assert (passages[-1][1][-len(end) :], problem) == (end, "")


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.doc", lambda: doc([("a\r", 0)], flags=0x100), "encrypted"),
        ("a.ppt", lambda: ppt(0xF3D1C4DF), "encrypted"),
        ("a.xls", lambda: compound_file({"EncryptedPackage": b"a"}), "encrypted"),
        ("a.xls", lambda: xls(STOCK).replace(b"\xe1\0\x02\0", b"\x2f\0\x02\0", 1), "encrypted"),
        ("a.doc", lambda: compound_file({"WordDocument": b"\xdc\xa5"}), "Word 95"),
        ("a.doc", lambda: doc([("a\r", 0)])[:6000], "broken"),
        ("a.xls", lambda: xls(STOCK)[:2000], "broken"),
        ("a.doc", lambda: b"\xffWPC\0\0", "not a .doc file"),
        ("a.ppt", lambda: "words", "not a .ppt file"),
        ("a.odp", lambda: ods(STOCK), "not what its name says"),
    ],
)
def test_a_locked_or_broken_file_is_named_with_its_cause(read, name, content, cause):
    passages, problem = read(name, content())
    assert not passages
    assert cause in problem


def test_a_reader_that_runs_too_long_is_stopped(read, monkeypatch):
    monkeypatch.setattr(apart, "MOST_SECONDS", 0.001)
    assert read("a.ppt", ppt()) == ([], "reading it took more than the limit of 0.001 seconds")

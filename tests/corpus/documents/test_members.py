"""Files inside archives and messages."""

import io
import struct
import zipfile
from email.message import EmailMessage

import pytest

import grepseek
from grepseek.base import GrepSeekError, janitor
from grepseek.corpus.documents.document import Document, Section
from grepseek.corpus.documents.readers import allowance
from grepseek.corpus.documents.readers.members import member_blocks
from grepseek.search import Why
from grepseek.text import (
    Passage,
    corpus_line,
    is_built_corpus,
    place,
    renamed_line,
    source_of,
    with_place,
    without_place,
)
from tests.folders import pdf, word_file, write_folder, zipped
from tests.marked_secrets import MARK, TOKEN, armoured

POLICY = pdf(["Cover sheet."], ["The excess is 350."], title="Motor policy")


def mail(subject, attachments):
    message = EmailMessage()
    message["Subject"] = subject
    message.set_content("See inside.")
    for name, content in attachments.items():
        message.add_attachment(content, "application", "octet-stream", filename=name)
    return message.as_bytes()


def mbox(*messages):
    return b"".join(b"From x\n%s\n" % each for each in messages)


def with_field(archive, offset, form, value):
    """The archive with another value in the listing of its first member."""
    content = bytearray(archive)
    struct.pack_into(form, content, content.index(b"PK\1\2") + offset, value)
    return bytes(content)


def test_each_member_has_its_own_title_headings_and_place(read):
    members = {
        "flat/lease.md": "# Lease\n\n## Rent\n\nIt is 900.",
        "flat/": "",
        "note.txt": "No heading.",
        "inner.zip": zipped({"a.pdf": POLICY}),
        "letter.docx": word_file(lambda document: document.add_paragraph("Dear Ann.")),
        "logo.gif": b"GIF89a",
    }
    assert read("papers.zip", zipped(members)) == (
        [
            ("Lease", "[§ Rent]\nIt is 900.", "flat/lease.md", 5),
            ("note", "No heading.", "note.txt", 1),
            ("Motor policy", "Cover sheet.", "inner.zip/a.pdf", 1),
            ("Motor policy", "The excess is 350.", "inner.zip/a.pdf", 2),
            ("letter", "Dear Ann.", "letter.docx", 1),
        ],
        "",
    )
    assert not list(janitor().folder.glob("tmp*.*"))


@pytest.mark.filterwarnings("ignore:Duplicate name")
def test_names_are_made_plain_and_distinct(read, tmp_path):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for name in (
            "a.txt",
            "a.txt",
            "../../b.txt",
            f"{tmp_path}/c.txt",
            "x\\d.txt",
            "cafXY.txt",
            "MZller.txt",
        ):
            archive.writestr(name, "Text.")
    content = file.getvalue().replace(b"cafXY", "café".encode()).replace(b"MZller", "Müller".encode("cp437"))
    names = ["a.txt", "a (2).txt", "b.txt", f"{tmp_path}/c.txt"[1:], "x/d.txt", "café.txt", "Müller.txt"]
    assert [each[2] for each in read("a.zip", content)[0]] == names
    assert not (tmp_path / "c.txt").exists()


@pytest.mark.parametrize(
    ("field", "cause"),
    [
        ((8, "<H", 1), "it is encrypted"),
        ((10, "<H", 9), "it is compressed by a method other than Deflate"),
        ((16, "<I", 1), "it is damaged"),
        ((24, "<I", 2), "it is damaged"),
    ],
)
def test_a_member_that_cannot_be_unpacked_is_named_and_the_rest_is_read(read, field, cause):
    passages, problem = read("a.zip", with_field(zipped({"a.txt": "Lost.", "b.txt": "Kept."}), *field))
    assert passages == [("b", "Kept.", "b.txt", 1)] and problem.startswith(f"a.txt: {cause}")


def test_a_members_problem_is_named_through_every_container(read):
    inner = zipped({"bad.pdf": "junk", "song.mp3": "x"})
    assert read("a.eml", mail("Hi", {"inner.zip": inner}))[1] == (
        f"inner.zip (message 1): bad.pdf: it is broken, or not a PDF; song.mp3: {Why.NotADocument}"
    )


def test_credentials_and_what_programs_wrote_are_left_out_and_named(tmp_path):
    secrets = {
        ".env": f"A={MARK}",
        "deploy/key": armoured(),
        "My passwords.txt": MARK,
        "secrets/db.txt": MARK,
        "export.csv": f"url,username,password\na.org,ann,{MARK}\n",
    }
    others = {".git/config": MARK, "app/node_modules/a/readme.md": MARK, "__MACOSX/._a.md": MARK}
    kept = {"guide.md": f"# Use {TOKEN}\n\nIt hums.\n\n{armoured()}", f"{TOKEN}.txt": "Named."}
    files = {"a.zip": zipped(secrets | others | kept), "b.eml": mail("Hi", {"in.zip": zipped(secrets)})}
    with grepseek.open_corpus(write_folder(tmp_path / "notes", files)) as corpus:
        seen = corpus.run("cat a.zip b.eml").stdout.decode() + corpus.run("cat corpus.jsonl").stdout.decode()
        described = corpus.describe()
    assert "It hums." in seen and "Named." in seen and MARK not in seen and TOKEN not in seen
    assert set(dict(described.left_out)) == set(files)
    problem = dict(described.unread)["a.zip"]
    assert (
        all(name in problem for name in (*secrets, ".git/", "app/node_modules/")) and "MACOSX" not in problem
    )


def test_an_archive_has_the_rules_of_a_folder(read):
    files = {"p/.gitignore": "/é *.txt\n", "p/é 1.txt": MARK, "p/package.json": "{}", "p/dist/a.js": MARK}
    files |= {"p/env/pyvenv.cfg": "", "p/env/a.txt": MARK, "dist/a.txt": "Kept.", "dist/a.txt/b.txt": "Too."}
    passages, problem = read("a.zip", zipped(files))
    assert [each[1] for each in passages] == ["{}", "Kept."]
    assert all(name in problem for name in ("p/é 1.txt", "p/dist/", "p/env/", "dist/a.txt/"))


@pytest.mark.parametrize(("name", "member"), [("secrets.zip", "prod.yaml"), ("passwords.zip", "list.txt")])
def test_an_archives_name_may_say_that_it_holds_secrets(read, name, member):
    content = zipped({member: MARK, "guide.py": "pass"})
    for passages, problem in (read(name, content), read("a.zip", zipped({name: content}))):
        assert [each[1] for each in passages] == ["pass"] and Why.SecretName in problem


def test_nesting_ends_at_its_limit(read):
    content = zipped({"a.txt": "Too deep."})
    for level in range(4):
        content = zipped({"in.zip": content, "a.txt": f"Level {level}."})
    passages, problem = read("a.zip", content)
    assert [each[1] for each in passages] == [f"Level {level}." for level in range(4)]
    assert problem.endswith("a.txt: it is inside more than the limit of 4 files")


def test_a_declared_size_past_the_limit_is_refused_unread(read):
    content = with_field(zipped({"a.txt": "Small."}), 24, "<I", 10**9)
    assert read("a.zip", content) == ([], "unpacking it would pass the limit of 200 MB")


def test_the_count_of_members_is_shared_by_nested_archives(read, monkeypatch):
    monkeypatch.setattr(allowance, "SPARE_MEMBERS", 6)
    inner = zipped({f"{number}.txt": "Text." for number in range(3)})
    passages, problem = read("a.zip", zipped({"one.zip": inner, "two.zip": inner}))
    assert len(passages) == 3 and problem == "two.zip: unpacking it would pass the limit of 6 files"


def test_a_tightly_packed_file_has_the_allowance_of_its_own_size(read):
    passages, problem = read("a.zip", zipped({"log.csv": "state,count\n" + "running,1\n" * 60_000}))
    assert (len(passages), problem) == (60_000, "")


def test_any_reader_can_hand_over_files_and_keeps_its_own_problem(tmp_path):
    document = Document(tmp_path / "a.pdf", (), None, False, problem="page 2: broken")
    with allowance.allowance_for(100):
        blocks = list(member_blocks(document, [("b.txt", b"Text."), ("c.zip", b"junk")]))
    assert blocks[0] == Section({"member": "b.txt"}, "b") and blocks[-1].text == "Text."
    assert document.problem == "page 2: broken; c.zip: it is broken, or not a .zip file"


def test_a_member_past_its_own_allowance_costs_only_itself(read, monkeypatch):
    monkeypatch.setattr(allowance, "SPARE_STEPS", 2000)
    monkeypatch.setattr(allowance, "STEPS_PER_BYTE", 1)
    long = word_file(lambda document: [document.add_paragraph("x") for _ in range(8000)])
    passages, problem = read("a.eml", mail("Hi", {"long.docx": long, "b.txt": b"Kept."}))
    assert passages[-1][1] == "Kept." and problem.startswith("long.docx (message 1): ") and "steps" in problem


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    other = pdf(["Another policy."])
    files = {
        "post.eml": mail("Renewal", {"policy.pdf": POLICY}),
        "box.mbox": mbox(mail("One", {"a.pdf": other}), mail("Two", {"a.pdf": POLICY})),
        "papers.zip": zipped(
            {
                "x/lease.md": "# Lease\n\n## Rent\n\nIt is 900.",
                "old.mbox": mbox(mail("Old", {"a.pdf": POLICY})),
            }
        ),
        "keys.zip": zipped({"a.pdf": POLICY, "id_rsa": "x"}),
        "policy.pdf": POLICY,
    }
    with grepseek.open_corpus(write_folder(tmp_path_factory.mktemp("members"), files)) as corpus:
        yield grepseek.Browser(corpus)


def test_a_containers_text_names_its_members_and_its_lines_have_their_places(browser):
    assert browser.run("cat post.eml")[1].text_with_places.splitlines()[-3:] == [
        "==> policy.pdf <== [message 1, policy.pdf]",
        "Cover sheet. [message 1, policy.pdf, page 1]",
        "The excess is 350. [message 1, policy.pdf, page 2]",
    ]


@pytest.mark.parametrize(
    ("path", "where"),
    [
        ("post.eml/policy.pdf page 2", "post.eml, message 1, policy.pdf, page 2"),
        ("post.eml, message 1, policy.pdf, page 2, by OCR", "post.eml, message 1, policy.pdf, page 2"),
        ("box.mbox, message 2, a.pdf page 2", "box.mbox, message 2, a.pdf, page 2"),
        ("papers.zip/a.pdf page 2", "papers.zip, old.mbox/a.pdf, message 1, page 2"),
        ("papers.zip/x/lease.md lines 5", "papers.zip, x/lease.md, line 5"),
    ],
)
def test_a_member_is_read_by_its_path_or_its_place(browser, path, where):
    assert [place(source_of(hit)) for hit in browser.run(f"read {path}")[1].hits] == [where]


@pytest.mark.parametrize(
    ("path", "page", "cause"),
    [
        ("box.mbox/a.pdf", "", "messages 1, 2 each have a file called a.pdf"),
        ("papers.zip", "2", "as in papers.zip/x/lease.md"),
        ("post.eml", "2", "as in post.eml/policy.pdf"),
        ("post.eml/b.pdf", "", "it has policy.pdf"),
    ],
)
def test_a_path_that_means_no_one_member_says_what_to_give(browser, path, page, cause):
    with pytest.raises(GrepSeekError, match=cause):
        browser.read(path, page)


def test_an_outline_lists_members_by_their_paths(browser):
    assert browser.outline("post.eml").splitlines()[1:] == [
        "Renewal (message 1)",
        " post.eml/policy.pdf (message 1, policy.pdf, page 1)",
    ]
    assert browser.outline("papers.zip/x/lease.md").splitlines()[1:] == ["Rent (x/lease.md, line 5)"]


@pytest.mark.parametrize("path", ["post.eml/policy.pdf", "box.mbox, message 2, a.pdf", "papers.zip/a.pdf"])
def test_a_members_page_is_drawn(browser, path):
    assert browser.picture(path, 2) == browser.picture("policy.pdf", 2)


def test_no_page_is_drawn_from_a_container_of_secrets(browser):
    with pytest.raises(GrepSeekError, match="a secret was taken out"):
        browser.picture("keys.zip/a.pdf", 1)


@pytest.mark.parametrize(
    ("fields", "where"),
    [
        ({"page": 2, "recognised": True}, "a, page 2, by OCR"),
        ({"recognised": True}, "a, by OCR"),
        ({"member": "b.pdf", "page": 2, "recognised": True}, "a, b.pdf, page 2, by OCR"),
        ({"message": 1, "member": "b.msg"}, "a, message 1, b.msg"),
    ],
)
def test_a_place_with_a_member_or_ocr_is_shown_and_parsed(fields, where):
    line = corpus_line("a#1", "Title", "Text.", {"file": "a", **fields})
    passage = Passage.parse(line.decode())
    assert with_place(passage) == f"Title: Text. [{where}]" and place(source_of(passage)) == where
    assert without_place(with_place(passage)) == "Title: Text."
    assert is_built_corpus(line)
    assert renamed_line(line, "a", "c") == corpus_line("c#1", "Title", "Text.", {"file": "c", **fields})


@pytest.mark.parametrize(
    ("members", "cause"),
    [
        ({"報" * 100 + "/.kube/config": "hidden"}, "could not be checked"),
        ({"a": "", "a/.gitignore": "*.txt", "a/b.txt": "hidden"}, "a/: left out, since it could not be"),
        ({f".private/{'x' * 200}/{'y' * 120}.txt": "hidden"}, ".private/: left out"),
        ({f".ssh/{'x' * 200}/{'y' * 120}.txt": "hidden"}, "left out"),
        ({"a/" * 600 + "b.txt": "hidden"}, "its name is past the limit of 1,000 letters"),
    ],
)
def test_no_odd_name_gets_a_member_past_the_rules(read, members, cause):
    passages, problem = read("a.zip", zipped({"ok.txt": "Shown.", **members}))
    assert [passage[1] for passage in passages] == ["Shown."]
    assert cause in problem


def test_code_starts_on_the_line_below_its_name(tmp_path):
    members = {"a.txt": "Hello", "b.py": "import os", "c.json": "[1]"}
    with grepseek.open_corpus(write_folder(tmp_path, {"a.zip": zipped(members)})) as corpus:
        shown = corpus.run("cat a.zip").stdout.decode()
    assert shown.splitlines() == [
        line for name, text in members.items() for line in (f"==> {name} <==", text)
    ]

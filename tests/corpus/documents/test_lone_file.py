"""A file that is named alone is read as a folder's would be, unless it has one passage on each line."""

import gzip
import json
import textwrap

import pytest

from grepseek import GrepSeekError, find, open_corpus
from grepseek.corpus.documents.lone_file import has_a_passage_a_line
from tests.folders import write_folder, zipped

SENTENCES = [
    f"Mill number {n} grinds barley beside a slow stream in the north of the county." for n in range(200)
]
PASSAGES = "".join(json.dumps({"id": str(n), "contents": text}) + "\n" for n, text in enumerate(SENTENCES))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("wifi.md", "# Wifi password\n\ntulip-42\n"),
        ("wifi.csv", "floor,wifi password\n1,tulip-42\n"),
        ("wifi.txt", "Wifi password\ntulip-42\n"),
        ("note.txt", "Here is the wifi password.\nIt is tulip-42.\n"),
        ("WIFI", "The wifi password is below.\n\nIt is tulip-42.\n"),
        ("wifi.yaml", "wifi password:\n  tulip-42\n"),
        ("wifi.json", '{\n "wifi password":\n "tulip-42"\n}\n'),
        ("book.txt", textwrap.fill(" ".join([*SENTENCES, "The wifi password is tulip-42."]), 72)),
        ("wifi.srt", "00:00:01,000 --> 00:00:02,000\nThe wifi password is tulip-42.\n"),
        ("passages.tex", "The wifi password is \\texttt{tulip-42}.\n"),
        ("wifi.xml", "<a>wifi password tulip&#45;42</a>\n" * 200),
        ("wifi.jsonl", '{"wifi password": "tulip-42"}\n'.encode("utf-16")),
    ],
)
def test_a_document_is_read_as_in_a_folder(tmp_path, name, text):
    write_folder(tmp_path, {name: text})
    with open_corpus(tmp_path / name) as alone, open_corpus(tmp_path) as folder:
        assert alone.run("cat corpus.jsonl").stdout == folder.run("cat corpus.jsonl").stdout
        best = find(alone, "wifi password", rerank=False)[0]
    assert "tulip-42" in best.text and best.file == name


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("wiki.jsonl", PASSAGES),
        ("wiki.json", PASSAGES),
        ("wiki", PASSAGES),
        ("orders.jsonl", '{"item": "tea"}\n'),
        ("facts.txt", "\n".join(SENTENCES[:3])),
        ("names.txt", "ada quill\nbram rask\n" * 100),
        ("corpus.txt", "ada\n\nbram\n"),
        ("app.log", "ERROR one\n\nERROR two\n"),
    ],
)
def test_a_passage_on_each_line_stays_as_it_is(tmp_path, name, text):
    with open_corpus(write_folder(tmp_path, {name: text}) / name) as corpus:
        assert corpus.run("cat corpus.jsonl").stdout == text.encode()


@pytest.mark.parametrize("kind", "doc xls ppt ods docm msg emlx zip png jpg vtt".split())
def test_a_format_with_a_reader_is_never_taken_for_lines_or_refused_as_an_archive(tmp_path, kind):
    (path := tmp_path / f"a.{kind}").write_bytes(zipped({"a.md": "text"}))
    assert not has_a_passage_a_line(path, None)


def test_a_link_named_jsonl_has_a_document_searched_line_by_line(tmp_path):
    (write_folder(tmp_path, {"a.md": "# A\n"}) / "lines.jsonl").symlink_to("a.md")
    with open_corpus(tmp_path / "lines.jsonl") as corpus:
        assert corpus.run("cat corpus.jsonl").stdout == b"# A\n"


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("logo.gif", b"GIF89a\0\0", "does not read files of this kind"),
        ("wiki.jsonl.zip", zipped({"wiki.jsonl": "{}"}), "zip archive, not text. Unpack it"),
        ("notes.jsonl.gz", gzip.compress(b"{}"), "gzip archive, not text. Unpack it"),
        ("program", b"\x7fELF\x02\x01\x01" + bytes(9), "does not read files of this kind"),
        ("logo", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "does not read files of this kind"),
        ("letter.pages", zipped({"a": "b"}), "save it as DOCX"),
    ],
)
def test_a_file_that_is_no_text_is_refused_for_what_it_is(tmp_path, caplog, name, data, cause):
    with pytest.raises(GrepSeekError, match=cause) as refusal:
        open_corpus(write_folder(tmp_path, {name: data}) / name)
    assert not any(
        advice in f"{refusal.value}{caplog.text}" for advice in ("wiki-18", "--encoding", "`encoding`")
    )

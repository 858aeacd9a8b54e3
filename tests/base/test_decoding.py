import pytest

import grepseek
from grepseek import GrepSeekError
from grepseek.base.decoding import Undecodable, check_encoding, decode, decode_labelled, open_text
from grepseek.cli.main import main
from grepseek.corpus.documents.build import build_corpus

TEXT = "Tea\nCafé in Zürich\n"


@pytest.fixture(params=["whole", "streamed"])
def read(request, tmp_path):
    def streamed(data, encoding=None):
        (tmp_path / "a").write_bytes(data)
        with open_text(tmp_path / "a", encoding) as text:
            return "".join(text)

    return decode if request.param == "whole" else streamed


@pytest.mark.parametrize("named", [None, "cp1251", "utf-16-le", "iso2022_jp"])
@pytest.mark.parametrize("saved", ["unmarked", "utf-8", "utf-16-le", "utf-16-be", "utf-32-le"])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_utf8_and_marked_text_read_the_same_whatever_is_named(read, named, saved, end):
    text = TEXT.replace("\n", end)
    assert read(text.encode() if saved == "unmarked" else f"\ufeff{text}".encode(saved), named) == TEXT


@pytest.mark.parametrize(
    ("text", "encoding"),
    [(TEXT, "Windows-1252"), ("ящик\n", "cp1251"), ("Tea\n", "utf-16-le"), ("水管\n", "iso-2022-jp")],
)
def test_another_encoding_is_read_when_it_is_named(read, text, encoding):
    assert read(text.encode(encoding), encoding) == text


@pytest.mark.parametrize(
    ("data", "named", "cause"),
    [
        (TEXT.encode("cp1252"), None, r"not UTF-8 \(see line 2\).*name its encoding with `encoding`$"),
        (b"a\n" * 700_000 + b"\xc3", None, "see line 700001"),
        ("水管".encode("iso2022_jp"), None, "escapes.*name its encoding with `encoding`$"),
        ("水管".encode("iso2022_jp"), "cp1252", "escapes"),
        (b"\x81", "cp1252", "not CP1252"),
        (TEXT.encode("utf-16-le"), None, "NUL bytes.*name its encoding with `encoding`$"),
        (b"\x7fELF\xff\0", "latin-1", "binary"),
        (TEXT.encode("utf-16")[:-1], "cp1252", "not UTF-16.*damaged"),
    ],
    ids=lambda value: repr(value)[:20],
)
def test_nothing_is_guessed(read, data, named, cause):
    with pytest.raises(Undecodable, match=cause):
        read(data, named)


@pytest.mark.parametrize(
    ("label", "data", "text"),
    [
        ("windows-874", "กุญแจ…".encode("cp874"), "กุญแจ…"),
        ("x-gbk", "仓库㐀".encode("gb18030"), "仓库㐀"),
        ("GB2312", "镕".encode("gbk"), "镕"),
        ("ks_c_5601-1987", "똠방".encode("cp949"), "똠방"),
        ("latin1", b"\x80 caf\xe9", "€ café"),
        ("shift_jis", "①髙".encode("cp932"), "①髙"),
        ("ISO-2022-JP", b"\x1b$B-!2q|b\x1b(I1\x1b(Ja\x1b(B", "①会髙ｱa"),
        ("euc-jp", b"\xad\xa1\xb2\xf1", "①会"),
        ("iso-2022-kr", "방".encode("iso2022_kr"), "방"),
        ("cp850", b"caf\x82", "café"),
    ],
)
def test_a_label_means_what_it_does_to_a_browser(label, data, text):
    assert decode_labelled(data, label, "cp1251") == decode(data, label) == text


def test_a_mark_comes_before_a_label_and_a_label_before_the_users_encoding():
    assert decode_labelled("café".encode("utf-16"), "nonsense") == "café"
    assert decode_labelled("模".encode("gbk"), "gbk", "cp1252") == "模"
    assert decode_labelled(b"caf\xe9", None, "cp1252") == "café"


def test_ascii_needs_no_known_label():
    assert decode_labelled(b"plain", "unknown-8bit") == "plain"


@pytest.mark.parametrize(
    ("label", "data", "cause"),
    [
        ("nonsense", b"caf\xe9", "declares an unknown encoding, nonsense"),
        ("default", "水管".encode("iso2022_jp"), "declares an unknown encoding, default"),
        ("utf-8", b"caf\xe9", "not UTF-8.*wrong to declare utf-8"),
        ("iso-2022-jp", b"\x1b$B/!\x1b(B", "wrong to declare iso-2022-jp"),
        ("us-ascii", "水管".encode("iso2022_jp"), "escapes"),
    ],
)
def test_what_does_not_fit_its_label_is_named(label, data, cause):
    with pytest.raises(Undecodable, match=cause):
        decode_labelled(data, label, "cp1252")


def test_a_terminals_escapes_are_not_taken_for_an_encodings():
    assert decode(b"\x1b[1mdone\x1b(B\x1b[m") == "\x1b[1mdone\x1b(B\x1b[m"


@pytest.mark.parametrize("name", ["nonsense", "base64", "", "undefined"])
def test_an_unknown_name_is_an_error(name):
    with pytest.raises(GrepSeekError, match="not a known encoding"):
        check_encoding(name)


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_a_lone_file_in_another_encoding_is_never_missed_in_silence(tmp_path, encoding):
    (path := tmp_path / "a.txt").write_bytes("The café\n".encode(encoding))
    if encoding == "cp1252":
        with pytest.raises(GrepSeekError, match=r"name its encoding with `encoding`$"):
            grepseek.open_corpus(path)
    else:
        with grepseek.open_corpus(path) as corpus:
            assert corpus.run("rg -c café corpus.jsonl").stdout == b"1\n"
    with grepseek.open_corpus(path, encoding=encoding) as corpus:
        assert corpus.run("rg -c café corpus.jsonl").stdout == b"1\n"


@pytest.mark.parametrize("first", ["shell", "python"])
def test_a_stored_cause_names_the_encoding_as_whoever_reads_it_would(tmp_path, caplog, first):
    (tmp_path / "new.txt").write_text("The tea room\n")
    (tmp_path / "old.txt").write_bytes("The café\n".encode("cp1252"))

    def shell():
        assert main(["corpus", "build", str(tmp_path)]) == 0
        assert "name its encoding with --encoding\n" in caplog.text

    def python():
        assert dict(build_corpus(tmp_path).problems)["old.txt"].endswith("name its encoding with `encoding`")

    for check in (shell, python) if first == "shell" else (python, shell):
        check()


@pytest.mark.parametrize("label", ["us-ascii", "latin1", "windows-1250"])
@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_the_labels_that_programs_write_above_any_text(label, encoding):
    assert decode_labelled("café €".encode(encoding), label) == "café €"

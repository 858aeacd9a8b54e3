import pytest

from grepseek import GrepSeekError
from grepseek.search.shards.part import cut_at_line_ends, local_copy


@pytest.mark.parametrize("content", [b"", b"\n\n", b"one", b"a\r\n" + b"long " * 30 + b"\nb\n\nno newline"])
@pytest.mark.parametrize("count", [1, 2, 3, 7])
def test_parts_are_whole_lines_and_make_up_the_corpus(tmp_path, content, count):
    (tmp_path / "corpus").write_bytes(content)
    parts = [local_copy(part).read_bytes() for part in cut_at_line_ends(tmp_path / "corpus", count)]
    assert len(parts) == count and b"".join(parts) == content
    assert all(part.endswith(b"\n") for part in [part for part in parts if part][:-1])


def test_copies_are_mended_and_follow_the_corpus(tmp_path):
    corpus = tmp_path / "corpus"
    corpus.write_bytes(b"one\ntwo\nthree\nfour\n")
    first, second = cut_at_line_ends(corpus, 2)
    old_copy = local_copy(first)
    old_copy.write_bytes(b"on")
    assert local_copy(first).read_bytes() == b"one\ntwo\nthree\n"

    corpus.write_bytes(b"other\n")
    with pytest.raises(GrepSeekError, match="not the file that was split"):
        local_copy(second)
    assert local_copy(*cut_at_line_ends(corpus, 1)).read_bytes() == b"other\n"
    assert not old_copy.exists()

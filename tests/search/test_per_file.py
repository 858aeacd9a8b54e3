"""`find` with `per_file`: the best passages of each file."""

import pytest

import grepseek
from grepseek import Browser, Corpus, GrepSeekError, open_corpus
from grepseek.corpus import read_find
from grepseek.search import BestPassages, as_corpus
from tests.folders import write_folder

FILLER = "Nothing else of note happened in the course of that long and quiet year. " * 4


def report(number):
    """Its figure comes after more passages about revenue than one search takes."""
    notes = "".join(f"## Note {at}\n\nNet revenue rose, and net revenue fell.\n\n" for at in range(400))
    return f"# Report\n\n{notes * (number < 2)}## Sums\n\n{FILLER}Revenue was {number}00 crowns. {FILLER}\n"


@pytest.fixture
def corpus(tmp_path):
    files = {f'firm "{number}" é.md': report(number) for number in range(13)} | {"menu.md": "Soup."}
    with open_corpus(write_folder(tmp_path / "reports", files)) as opened:
        yield opened


def test_no_file_is_crowded_out_and_the_best_come_first(corpus):
    assert len({hit.file for hit in corpus.find("net revenue", top=100).hits}) <= 2
    result = corpus.find("net revenue", per_file=1)
    files = [hit.file for hit in result.hits]
    assert sorted(files) == sorted(set(corpus.files()) - {"menu.md"}) and not result.notice
    assert set(files[:2]) == {'firm "0" é.md', 'firm "1" é.md'}
    assert grepseek.find(corpus, "net revenue", per_file=1, rerank=False) == result.hits


def test_the_passages_of_a_file_stand_together(corpus):
    files = [hit.file for hit in corpus.find("net revenue", per_file=3).hits]
    assert len(files) == 3 + 3 + 11 and len(set(files[:3])) == len(set(files[3:6])) == 1


def test_a_file_gives_its_best_passage_though_another_found_it(corpus):
    hits = corpus.find("revenue in crowns", per_file=1).hits
    assert len(hits) == 13 and all("00 crowns" in hit.text for hit in hits)


def test_top_bounds_the_total_and_the_notice_says_so(corpus):
    result = corpus.find("net revenue", per_file=2, top=5)
    assert len(result.hits) == 5 and result.notice.startswith("More files fit; these are the best 3.")
    assert not corpus.find("net revenue", per_file=1, top=13).notice
    assert corpus.find("net revenue", per_file=1, top=12).notice
    assert len(corpus.find("net revenue", per_file=1, paths=["*1*"]).hits) == 4


def test_texts_are_shortened_before_files_are_left_out(corpus):
    result = corpus.find("crowns", per_file=1, max_bytes=7000)
    assert len(result.hits) == 13 and len(result.stdout) <= 7000 and "More files" not in result.notice
    assert all(hit.parts()[0] == "Sums" and "00 crowns" in hit.text for hit in result.hits)
    result = corpus.find("crowns", per_file=1, max_bytes=2000)
    assert f"than 2,000 bytes hold; these are from the best {len(result.hits)}." in result.notice


def test_shortened_code_keeps_its_line_numbers(tmp_path):
    lines = [f"step({at}, 'once more')" for at in range(1, 25)] + ["launch(rocket)"]
    with open_corpus(write_folder(tmp_path / "code", {"a.py": "\n".join(lines)})) as corpus:
        (hit,) = corpus.find("rocket", per_file=1, max_bytes=450).hits
    assert hit.line > 1 and hit.line + hit.text.split("\n").index("launch(rocket)") == 25


@pytest.mark.parametrize(
    "command",
    [
        'find "net revenue" a.pdf --per-file 2',
        "find 'net revenue' --per-file=2 a.pdf",
        'find --per-file 2 "net revenue" a.pdf',
    ],
)
def test_a_model_may_type_it_anywhere(command):
    assert read_find(command) == ("net revenue", BestPassages(100, ("a.pdf",), per_file=2))


def test_a_typed_find_is_bounded_by_head(corpus):
    browser = Browser(corpus, assist=True)
    assert len(browser.run("find net revenue --per-file 1")[1].hits) == 13
    result = browser.run('find "net revenue" --per-file 1 | head -n 7')[1]
    assert len({hit.file for hit in result.hits}) == 7 and "More files fit" in result.notice


def test_what_cannot_be_done_is_an_error(corpus, tmp_path):
    with pytest.raises(GrepSeekError, match="per_file` must be from 1"):
        corpus.find("revenue", per_file=0)
    (tmp_path / "lines.txt").write_text("net revenue\n")
    with Corpus(tmp_path / "lines.txt") as lines, pytest.raises(GrepSeekError, match="corpus of documents"):
        lines.find("revenue", per_file=1)

    class Own:
        run = staticmethod(corpus.run)

    with pytest.raises(GrepSeekError, match="only `run`"):
        as_corpus(Own()).find("revenue", per_file=1)

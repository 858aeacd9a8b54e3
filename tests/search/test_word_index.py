"""The index of words that a large corpus has changes no result, whatever the text or the damage."""

import json
import random
import shlex

import pytest

from grepseek import Corpus
from grepseek.search.assist import by_words, search, wording
from grepseek.search.file import mapped_file
from grepseek.search.file.sketch_file import sketch_paths
from tests.oracle import Engines, oracle, outcome
from tests.ranked import SPELLED_VARIOUSLY
from tests.seams import sketch_geometry, word_index

# With one row, rows rule out next to nothing, and the words must do the work.
ONE_ROW = (16, 1, 16)
PIECES = [
    *"when When was the The he of a I did and not York NewYork YORK Yorkshire international Carter".split(),
    *"internationally 1999 19991 1999123 1999s kiss \u212aiss ſhe café Éric 東京".split(),
    *r"\the \nwas \not \u00Carter \u00fand \u0061nd \u0301 \\ \" \/ \u00C9ric \u2013".split(),
    "x" * 140 + "when",
]
GAPS = [*[" "] * 8, "", "", ", ", "-", '"', '""', "’"]


def make_text(rng, most):
    return "".join(rng.choice(PIECES) + rng.choice(GAPS) for _ in range(rng.randint(0, most)))


@pytest.fixture
def large(monkeypatch):
    """Every corpus is taken for a large one."""
    monkeypatch.setattr(mapped_file, "LARGEST_WITHOUT_WORDS", 0)
    monkeypatch.setattr(search, "LARGEST_WITHOUT_WORDS", 0)
    monkeypatch.setattr(wording, "LARGEST_WITHOUT_WORDS", 0)
    monkeypatch.setattr(by_words, "_SMALL_CORPUS", 0)
    monkeypatch.setattr(by_words, "_READ_WHOLE", 0)


def build(path, geometry=ONE_ROW):
    with sketch_geometry(geometry):
        return Corpus(path).build_sketch()


def write_passages(path, texts):
    rows = ({"id": str(number), "contents": text} for number, text in enumerate(texts))
    path.write_text("".join(f"{json.dumps(row)}\n" for row in rows))
    return path


@pytest.mark.parametrize("seed", range(3))
def test_any_piece_of_a_line_is_counted_as_ripgrep_counts_it(tmp_path, seed):
    rng = random.Random(seed)
    lines = [make_text(rng, 6) for _ in range(4000)]
    with sketch_geometry(ONE_ROW), word_index():
        engines = Engines(tmp_path, "\n".join(lines).encode())
    pieces = ["the was", "not the", "and the", "Carter", "C9ric", "when was", "19991"]
    for line in rng.sample([line for line in lines if line], 150):
        start = rng.randrange(len(line))
        pieces.append(line[start : start + rng.randint(3, 20)])
    for piece in pieces:
        command = f"rg -c -F {rng.choice(['', '', '-i'])} -e {shlex.quote(piece)} corpus.jsonl"
        assert outcome(engines.sketched.run(command)) == oracle(command, engines.oracle_folder), command


@pytest.mark.usefixtures("large")
@pytest.mark.parametrize("geometry", [ONE_ROW, (700, 512, 2)])
def test_ranked_searches_give_the_lines_that_a_scan_gives(tmp_path, geometry):
    rng = random.Random(0)
    words = (
        "lease leases leasing leash war wars warring York Yorkshire the was when 1999 FY22 2022 Éric".split()
    )
    words += ["international", "internationally", *(f"word{number}" for number in range(12))]
    words += SPELLED_VARIOUSLY

    def text(most):
        return " ".join(rng.choices(words, k=rng.randint(1, most)))

    path = write_passages(tmp_path / "c", [f'"{text(2)}"\n{text(9)}' for _ in range(9000)])
    cases = [
        (f"rg -F '{text(2)}' corpus.jsonl | rg -iF '{rng.choice(words)}' | head -n 3", text(7))
        for _ in range(30)
    ]
    cases += [(f"rg -F '{word}' corpus.jsonl | head -n 3", word) for word in SPELLED_VARIOUSLY]

    def results(corpus):
        return [
            (corpus.find(asked, rerank=False), corpus.run(one, assist=True, question=asked))
            for one, asked in cases
        ]

    build(path, geometry)
    scanned = results(Corpus(path, sketch=False))
    assert results(Corpus(path)) == scanned and len({one.stdout for pair in scanned for one in pair}) > 50


@pytest.mark.usefixtures("large")
@pytest.mark.parametrize("question", [None, "Which dam did Germany build?"])
@pytest.mark.parametrize(
    "search", ["rg -F 'electric power' corpus.jsonl", "rg -F Germany corpus.jsonl | rg -i electric"]
)
def test_matches_inside_words_are_found_while_there_is_room_to_show_them(tmp_path, search, question):
    texts = [f'"Town {number}"\nGermany has a town with a river.' for number in range(600)]
    texts += [f'"Power"\nGermany has {kind}electric power.' for kind in ("", "hydro", "photo")]
    build(path := write_passages(tmp_path / "c", texts))
    result = Corpus(path).run(f"{search} | head -n 5", assist=True, question=question)
    assert result.stdout.count(b"electric power") == 3


@pytest.mark.parametrize(
    "command",
    [
        "rg -F 'ectomy scar' corpus.jsonl | rg -i banana | head -n 3",
        "rg -F 'they purr' corpus.jsonl | head -n 1",
    ],
)
def test_a_large_corpus_gives_the_notices_of_a_small_one(tmp_path, request, command):
    path = write_passages(tmp_path / "c", ['"Surgery"\nAn appendectomy scar fades.', '"Cats"\nSo they purr.'])
    small = Corpus(path).run(command, assist=True)
    request.getfixturevalue("large")
    build(path)
    large = Corpus(path).run(command, assist=True)
    assert small.stdout and (large.stdout, large.notice) == (small.stdout, small.notice)


@pytest.fixture
def topics(tmp_path, large):
    path = write_passages(tmp_path / "c", (f"on Topic{number % 500} and more" for number in range(9000)))
    build(path)
    return path


COUNT = "rg -c -F 'Topic7 and' corpus.jsonl"


def test_lines_that_it_rules_out_are_never_read(topics):
    """Shown by changing the corpus behind an open sketch's back."""
    snapshot = Corpus(topics)._file.current()
    topics.write_bytes(topics.read_bytes().replace(b"Topic8 ", b"Topic7 "))
    corpus = Corpus(topics, sketch=False)
    assert corpus.run(COUNT).stdout == b"36\n"
    corpus._file.current = lambda: snapshot
    assert corpus.run(COUNT).stdout == b"18\n"


@pytest.mark.parametrize("zeroed", [300, 3000, 30_000, 100_000])
def test_damage_changes_no_result_and_is_mended_by_a_build(topics, zeroed):
    def results(corpus):
        return corpus.run("rg -F 'Topic499 and' corpus.jsonl"), corpus.find("topic499 more", top=20)

    sketch = sketch_paths(topics)[0]
    sketch.write_bytes(sketch.read_bytes()[:-zeroed] + bytes(zeroed))
    assert results(Corpus(topics)) == results(Corpus(topics, sketch=False))
    assert build(topics) > 0 and Corpus(topics)._file.current().sketch.is_sound()


def test_an_append_keeps_the_words_of_earlier_segments(topics):
    with topics.open("a") as file:
        file.write("one more on Topic7 and nothing else\n")
    assert 0 < build(topics) < topics.stat().st_size / 3
    assert Corpus(topics).run(COUNT).stdout == b"19\n" and Corpus(topics)._file.current().sketch.is_sound()


def test_text_of_capitals_alone_gets_no_index_larger_than_itself(tmp_path, large):
    rng = random.Random(0)
    (path := tmp_path / "c").write_text(
        "".join(f"{''.join(rng.choices('ACGT', k=150))}\n" for _ in range(20_000))
    )
    Corpus(path).build_sketch()
    assert sketch_paths(path)[0].stat().st_size < path.stat().st_size / 2

import json
import random
import unicodedata
from dataclasses import replace

import pytest

from grepseek import Corpus
from grepseek.base.deadline import Deadline
from grepseek.search.assist import gather
from grepseek.search.assist.source import FirstLines, LocalSource
from grepseek.search.assist.term import Term
from grepseek.search.command.parsing import quote
from grepseek.search.engine.execute import Execution
from grepseek.search.file.mapped_file import MappedFile
from grepseek.text.passage import Passage
from grepseek.text.spelling import fold
from tests.oracle import read_commands
from tests.seams import TINY_GEOMETRY, sketch_geometry


@pytest.fixture
def search(tmp_path):
    """Runs an assisted command on (title, text) pairs, with and without a sketch."""

    def run(passages, command, *, escaped=True):
        path = tmp_path / "corpus.jsonl"
        rows = ({"id": str(n), "contents": f'"{title}"\n{text}'} for n, (title, text) in enumerate(passages))
        path.write_text("".join(json.dumps(row, ensure_ascii=escaped) + "\n" for row in rows))
        corpus = Corpus(path)
        with sketch_geometry(TINY_GEOMETRY):
            corpus.build_sketch()
        result = corpus.run(command, assist=True)
        assert result == Corpus(path, sketch=False).run(command, assist=True)
        return [Passage.parse(line) for line in result.stdout.decode().split("\n")[:-1]], result

    return run


def titles(passages):
    return [passage.title for passage in passages]


@pytest.mark.parametrize("escaped", [True, False])
@pytest.mark.parametrize(
    ("written", "asked"),
    [
        ("Éric Rohmer", "Eric Rohmer"),
        ("Eric Rohmer", "Éric Rohmer"),
        ("Eric Rohmer", "\\u00c9ric Rohmer"),
        (unicodedata.normalize("NFD", "Dvořák"), "Dvořák"),
        ("Łódź", "LODZ"),
        ("Москва", "москва"),
        ("O’Neill", "O'Neill"),
        ("the “Iron Lady” of", 'the "Iron Lady"'),
        ("Austria–Hungary", "Austria-Hungary"),
        ("fight-or-flight", "fight or flight"),
        ("Toni Jennings", "Toni Jennings's"),
        ("Toni Jennings", "Toni Jennings’"),
    ],
)
def test_a_literal_finds_its_other_spellings(search, written, asked, escaped):
    passages = [("Other", "nothing here"), ("Wanted", f"about {written} today")]
    found, result = search(passages, f"rg -F {quote(asked)} corpus.jsonl | head -n 3", escaped=escaped)
    assert [passage.text for passage in found] == [f"about {written} today"]
    assert "Other spellings" in result.notice and b"\\u" not in result.stdout


@pytest.mark.parametrize("keep", [1, 5])
def test_exact_matches_rank_first(search, keep):
    passages = [("A", "Zürich, Zürich and Zürich"), ("B", "ZURICH"), ("C", "a long way from here to Zurich")]
    assert titles(search(passages, f"rg -F Zurich corpus.jsonl | head -n {keep}")[0])[0] == "C"


CROWD = [(f"Weather {n}", f"Heat and more Heat in year {n}") for n in range(3 * gather.LINES_A_QUERY)]


def test_the_subjects_own_article_is_reached_behind_a_crowd(search):
    article = [
        ("Heat (1995 film)", "was praised, and so Heat won"),
        ("Heat (1995 film)", "Heat is a crime film"),
    ]
    found, result = search(CROWD + article, "rg -F Heat corpus.jsonl | head -n 3")
    assert [passage.text for passage in found[:2]] == [article[1][1], article[0][1]]
    assert len(found) == 3 and "best 3" in result.notice


def test_a_filter_is_reached_behind_a_crowd(search):
    found, result = search(
        [*CROWD, ("Late", "Heat in Málaga")], "rg -F Heat corpus.jsonl | rg -iF malaga | head"
    )
    assert titles(found) == ["Late"] and "dropped" not in result.notice


def test_ranking_ignores_ids_and_order(search):
    passages, command = CROWD[:40], "grep -F Heat corpus.jsonl | head -n 7"
    shuffled = random.Random(0).sample(passages, len(passages))
    assert titles(search(passages, command)[0]) == titles(search(shuffled, command)[0])


def test_filters_that_empty_a_result_are_dropped_and_named(search):
    passages = [("A", "Ada Byron lived"), ("B", "Ada Byron was born"), ("C", "born with an occupation")]
    found, result = search(
        passages, "rg -F 'Ada Byron' corpus.jsonl | rg -i born | rg -i occupation | head -n 1"
    )
    assert titles(found) == ["B"] and 'dropped "occupation".' in result.notice


def test_an_absent_phrase_falls_back_on_its_rarer_words(search):
    passages = [*CROWD, ("Barbara Engel", "Barbara Engel came from Ulm")]
    found, result = search(passages, "rg -F 'year when Engel' corpus.jsonl | head -n 2")
    assert titles(found)[0] == "Barbara Engel" and 'No line holds "year when Engel"' in result.notice


def test_nothing_found_is_empty_with_the_usual_exit_code(search):
    assert search(CROWD[:3], "rg -F Qzxvjk corpus.jsonl")[1].exit_code == 1
    result = search(CROWD[:3], "rg -F 'Qzxvjk Wqzx' corpus.jsonl | head")[1]
    assert (result.stdout, result.exit_code, result.notice) == (b"", 0, "")


def test_a_result_that_needs_no_help_is_unchanged(search, tmp_path):
    command = "rg -F Heat corpus.jsonl | rg -w 2 | head -n 3"
    result = search(CROWD[:30], command)[1]
    assert result == Corpus(tmp_path / "corpus.jsonl").run(command) and result.route == "assisted"


def test_a_long_passage_shows_the_part_around_the_match(search):
    text = "Émile early. " + "filler words " * 9000 + "Émile Zola was born in Paris. " + "more filler " * 9000
    found, result = search([("Long", text)], "rg -F Emile corpus.jsonl | rg -i born | head -n 3")
    assert found[0].title == "Long" and "Émile Zola was born in Paris." in found[0].text
    assert len(found[0].text) < 1400 and "around the match" in result.notice


@pytest.mark.parametrize(
    ("command", "why"),
    [
        ("rg -c heat corpus.jsonl", "it counts"),
        ("grep -c heat", None),
        ("rg heat corpus.jsonl | wc -l", "it counts"),
        ("rg -o 'heat.{0,9}' corpus.jsonl", "only the matching parts"),
        ("rg 'he.t' corpus.jsonl | head", "simple regex"),
        ("rg -x heat corpus.jsonl", "simple regex"),
        ("rg Heat corpus.jsonl | head -n 2; rg heat corpus.jsonl", "several pipelines"),
        ("rg heat corpus.jsonl || rg Heat corpus.jsonl", ""),
        ("rg -c Heat corpus.jsonl", ""),
        ("rg -q Heat corpus.jsonl", ""),
        ("rg '' corpus.jsonl | head", ""),
        ("rg Heat corpus.jsonl | sort | head -n 2", ""),
        ("ls", ""),
    ],
)
def test_other_shapes_stay_exact_and_say_so_if_they_find_nothing(search, tmp_path, command, why):
    result = search(CROWD * 3, command)[1]
    assert replace(result, notice="") == Corpus(tmp_path / "corpus.jsonl").run(command)
    assert result.route != "assisted" and bool(result.notice) == (why != "")
    if why:
        assert why in result.notice
        suggested = result.notice.partition("write: ")[2]
        assert search(CROWD, suggested)[1].route == "assisted"


DIRECTORS = [
    ("First", "nothing"),
    ("Paris", "where Éric Rohmer worked"),
    ("Gap", "nothing"),
    ("Gap", "nothing again"),
    ("Éric Rohmer", "Éric Rohmer was a director"),
    ("St. Louis", "a city that J.R.R. Tolkien never saw"),
    *((f"Film {n}", f"by Agnès Varda, number {n}") for n in range(9)),
]


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("rg -n 'Eric Rohmer' corpus.jsonl | cut -c1-12", ['5:{"id": "4"', '2:{"id": "1"']),
        ("rg 'Eric Rohmer' | cut -c1-23 | head -1", ['corpus.jsonl:{"id": "4"']),
        ("grep -n -B1 'Eric Rohmer' corpus.jsonl | cut -c1-2", ["4-", "5:", "--", "1-", "2:"]),
        (
            "rg -A1 'Eric Rohmer' corpus.jsonl | cut -c1-10",
            ['{"id": "4"', '{"id": "5"', "--", '{"id": "1"', '{"id": "2"'],
        ),
        ("rg -M 9 'Eric Rohmer' corpus.jsonl | head -1", ["[Omitted long matching line]"]),
        ("rg 'Eric Rohmer' corpus.jsonl | sed -n 2p | cut -c1-10", ['{"id": "1"']),
        ("rg 'Eric Rohmer' corpus.jsonl | head -c 10", ['{"id": "4"']),
        (
            "rg 'Eric Rohmer' corpus.jsonl | head | rg -o 'Éric \\w+ w\\w+'",
            ["Éric Rohmer was", "Éric Rohmer worked"],
        ),
        ("rg 'Eric Rohmer' corpus.jsonl | rg -v director | cut -c1-10", ['{"id": "1"']),
        ("rg 'Eric Rohmer' corpus.jsonl | sort | awk '{print $2}'", ['"1",', '"4",']),
    ],
)
def test_later_stages_get_the_assisted_lines(search, command, expected):
    result = search(DIRECTORS, command)[1]
    assert (result.stdout.decode().splitlines(), result.route) == (expected, "assisted")


@pytest.mark.parametrize(
    ("command", "first"),
    [
        ("rg 'Eric.*director' corpus.jsonl", "Éric Rohmer"),
        (r"rg -i '\beric\s+rohmer\b' corpus.jsonl", "Éric Rohmer"),
        ("rg '[Ee]ric Rohmer' corpus.jsonl", "Éric Rohmer"),
        (r"grep 'Eric \(Rohmer\|Satie\)' corpus.jsonl", "Éric Rohmer"),
        ("rg 'st. louis' corpus.jsonl", "St. Louis"),
        ("grep 'J.R.R. TOLKIEN' corpus.jsonl", "St. Louis"),
        ("rg Rohmer corpus.jsonl | rg -i 'WORKED|lived' | head -1", "Paris"),
    ],
)
def test_a_simple_regex_is_respelled_and_ranked(search, command, first):
    assert titles(search(DIRECTORS, command)[0])[0] == first


@pytest.mark.parametrize(
    "patterns", ["'Agnes Varda|Eric Rohmer|Agnes Qzx'", "-e 'Agnes Varda' -e 'Eric Rohmer' -e 'Agnes Qzx'"]
)
def test_each_branch_of_an_alternation_has_its_share(search, patterns):
    found, result = search(DIRECTORS, f"rg {patterns} corpus.jsonl | head -n 5")
    assert titles(found) == ["Film 0", "Éric Rohmer", "Film 1", "Paris", "Film 2"]
    assert 'No line matched "Agnes Qzx".' in result.notice and "best 5" in result.notice


def test_generated_spellings_are_found_alike_with_and_without_a_sketch(tmp_path):
    rng, path = random.Random(0), tmp_path / "c"
    pieces = [
        *"Eric éric Émile ÆON Straße O’Neill co-op Łódź 東京 1999 a of “The” (film) Paris, St. x_y".split(),
        '"',
        "\n",
    ]
    texts = [rng.choice(["", " ", "–"]).join(rng.choices(pieces, k=rng.randint(1, 6))) for _ in range(300)]
    rows = ({"id": str(n), "contents": f'"{rng.choice(texts)}"\n{text}'} for n, text in enumerate(texts))
    path.write_text("".join(json.dumps(row, ensure_ascii=rng.random() < 0.5) + "\n" for row in rows))
    with sketch_geometry((64, 512, 2)):
        Corpus(path).build_sketch()
    sources = [
        LocalSource(Execution(path, MappedFile(path, use_sketch=use).current(), Deadline(600), 0))
        for use in (True, False)
    ]
    found = 0
    for text in texts * 4:
        start = rng.randrange(len(text))
        text = rng.choice([str, fold, str.title, '"{}"\\n'.format])(
            text[start : start + rng.randint(1, 14)].replace("\n", " ")
        )
        spelled = rng.choice(["any", "capitalised"])
        term = Term((text,), word=rng.random() < 0.5, spelled=spelled, folded=rng.random() < 0.5)
        if term.forms[0].strip():
            sketched, scanned = (source.first_lines(FirstLines([term], 999))[0].lines for source in sources)
            expected = list(filter(term.compiled.is_in, path.read_bytes().splitlines(keepends=True)))
            assert sketched == scanned and [line[0] for line in scanned] == expected, term
            found += bool(expected)
    assert found > 400


def test_plain_text_with_a_byte_order_mark_and_bad_bytes(tmp_path):
    (tmp_path / "notes").write_bytes(b"\xef\xbb\xbfCaf\xc3\xa9 one\r\nnone\0\ncafe \xff two")
    result = Corpus(tmp_path / "notes").run("grep cafe corpus.jsonl", assist=True)
    assert result.stdout.decode() == "cafe \ufffd two\nCafé one\n"


def test_only_a_name_in_small_letters_is_bounded_to_the_start_of_the_file(search, monkeypatch):
    monkeypatch.setattr(gather, "_REACH", 200)
    far = [
        ("Accent", "Zürich Lake"),
        ("Upper", "ZURICH LAKE"),
        ("Small", "zurich lake"),
        ("Zürich lake", "water"),
    ]
    passages = [("Near", "zürich lake"), *CROWD[:9], *far]
    found = search(passages, "rg -F 'Zurich Lake' corpus.jsonl")[0]
    assert sorted(titles(found)) == ["Accent", "Near", "Upper", "Zürich lake"]


def test_real_commands_find_their_evidence_alike_with_and_without_a_sketch(shared, real_corpus, tmp_path):
    (tmp_path / "c").write_bytes(real_corpus.read_bytes())
    sketched, scanning = Corpus(tmp_path / "c"), Corpus(tmp_path / "c", sketch=False)
    sketched.build_sketch()
    rows = [json.loads(line) for line in read_commands(shared / "commands" / "evidence.jsonl")[:100]]
    hits = 0
    for row in rows:
        result = sketched.run(row["command"], assist=True)
        assert result == scanning.run(row["command"], assist=True)
        hits += any(f'{{"id": "{wanted}"'.encode() in result.stdout for wanted in row["supporting_ids"])
    assert hits >= 75


def test_an_article_in_another_spelling_does_not_displace_the_exact_match(search):
    passages = [("Aids", "Aids are tools"), ("HIV", "HIV causes AIDS")]
    assert titles(search(passages, "rg -F AIDS corpus.jsonl | head -n 1")[0]) == ["HIV"]


def test_a_common_subject_is_respelled_when_its_filters_leave_room(search):
    passages = [*CROWD, ("Upper", "HEAT on the Seine"), ("Plain", "Heat on the Seine")]
    assert titles(search(passages, "rg -F Heat corpus.jsonl | rg -F Seine | head")[0]) == ["Plain", "Upper"]


def test_short_words_and_possessives_are_respelled_only_as_words(search):
    passages = [("A", "thus the Inlet"), ("B", "let the us win")]
    for text in ("US", "Let's"):
        assert titles(search(passages, f"rg -F {quote(text)} corpus.jsonl")[0]) == ["B"]


@pytest.mark.parametrize(
    ("lines", "command", "expected"),
    [
        ([r"C:\new\table.txt"], "rg -F table.txt corpus.jsonl", [0]),
        ([f'{{"user": "{name}", "text": "disk failed"}}' for name in "ab"], "rg disk corpus.jsonl", [0, 1]),
        ([f'{{"id": {n}, "text": "disk failed"}}' for n in (1, 1)], "rg disk corpus.jsonl", [0]),
        (
            [
                *(f'{{"title": "T{n}", "text": "in Heat"}}' for n in range(300)),
                '{"title": "Heat", "text": "x"}',
            ],
            "rg Heat corpus.jsonl | head -n 1",
            [300],
        ),
    ],
)
def test_lines_in_other_formats(tmp_path, lines, command, expected):
    (tmp_path / "c").write_text("\n".join(lines))
    shown = Corpus(tmp_path / "c").run(command, assist=True).stdout.decode().splitlines()
    assert shown == [lines[index] for index in expected]


def test_whole_words_in_a_line_too_long_for_a_regex(search):
    found, result = search(
        [("Long", "filler " * 30_000 + "Paris"), ("No", "Parisian")], "rg -w Paris corpus.jsonl"
    )
    assert titles(found) == ["Long"] and result.route == "assisted"


@pytest.mark.parametrize(
    "later",
    [
        'grep -o \'"id":"[0-9]*"\'',
        "rg -o 'for \\w+' | sort | uniq -c",
        "awk 'END { print NR }'",
        "tail -n 1",
        "rg -o 'Revenue was [0-9]+'",
        "rg zebra | head -n 3 | wc -l",
    ],
)
def test_stages_that_read_every_match_get_what_exact_search_would_give(tmp_path, later):
    texts = ["Ballot, a vote for Ada"] * 3 + ["Ballot " + "filler " * 900 + "Revenue was 42", "a last Ballot"]
    rows = (json.dumps({"id": str(n), "text": text}, separators=",:") for n, text in enumerate(texts))
    (tmp_path / "c").write_text("\n".join(rows))
    corpus, command = Corpus(tmp_path / "c"), f"rg Ballot corpus.jsonl | {later}"
    assert corpus.run(command, assist=True).stdout == corpus.run(command).stdout != b""


def test_an_error_of_a_later_stage_never_passes_for_a_passage(search):
    result = search(DIRECTORS, "rg Rohmer corpus.jsonl | head -n 5 | head -n 'made up' 2>&1")[1]
    assert result.stdout == b"" and b"made up" in result.stderr


def test_the_notice_says_when_a_later_stage_left_nothing(search):
    result = search(DIRECTORS, "rg 'Agnes.*number' corpus.jsonl | head | rg Agnes")[1]
    assert result.stdout == b"" and '"Agnes.*number"' in result.notice and "left none" in result.notice

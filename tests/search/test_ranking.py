"""Ranking by a question, with a command and in plain words. Each search runs with and without a sketch."""

import json
import random

import pytest

from grepseek import Corpus, GrepSeekError, find
from grepseek.corpus.browse.typed_find import is_plain_words, read_find
from grepseek.runtime import EncoderUnavailable
from grepseek.runtime.encoders import cross_encoder
from grepseek.search.assist import by_words, gather, rank
from grepseek.search.query import BestPassages, Focus, Query
from tests.ranked import SPELLED_VARIOUSLY
from tests.seams import TINY_GEOMETRY, sketch_geometry

FILM = [
    ("Salt Road", "Salt Road is a film by the director Ada Quill. Ada Quill was born to direct this film."),
    ("Ada Quill", "Ada Quill (1950, Leeds) made documentaries."),
    ("Leeds", "Leeds is a city. Ada Quill has a plaque there."),
]
HOP = "Where was the director of the film Salt Road born?"
QUILL = 'rg -F "Ada Quill" corpus.jsonl | head -n {}'.format


@pytest.fixture(scope="module")
def reranker():
    try:
        return cross_encoder.load_cross_encoder()
    except EncoderUnavailable as error:
        if "cannot fetch" not in str(error):
            raise
        pytest.skip(str(error))


@pytest.mark.parametrize(
    ("question", "right", "wrong"),
    [
        ("terminating leases", "A lease terminates.", "A release of terminals."),
        ("company report walrus", "A walrus lay there.", "A company report."),
        (
            "lease end date",
            "Its lease end date is near, a day or so.",
            "Its date is near, lease a day or end.",
        ),
        ("cafe zurich", "A Café in Zürich.", "A cafe in Bern."),
        ("賃貸契約の終了日はいつ", "本賃貸契約の終了日は六月です。", "売買契約の開始日は五月です。"),
        ("วันสิ้นสุดสัญญาเช่า", "สัญญาเช่านี้มีวันสิ้นสุดในเดือนมิถุนายน", "สัญญาซื้อขายเริ่มในเดือนพฤษภาคม"),
        ("임대 계약 종료일", "임대 계약의 종료일은 유월입니다.", "매매 계약의 시작일은 오월입니다."),
        ("срок договора аренды", "Договор аренды: сроки истекают.", "Договор продажи подписан."),
    ],
)
def test_forms_rarity_nearness_and_scripts(search, question, right, wrong):
    for first, second in ("AB", "BA"):
        assert search([(first, wrong), (second, right)], question)[0][0] == second


@pytest.mark.parametrize(
    ("words", "line"),
    [
        ("lease", {"id": "1", "text": "The lease ends.", "title": "Flat"}),
        ("flat", {"id": "1", "text": "The lease ends.", "title": "Flat"}),
        ("flat", {"id": "1", "title": "Flat", "text": "The lease ends."}),
        ("lease", {"id": "1", "text": "The lease ends.", "metadata": {"title": "Flat"}}),
        ("lease", {"id": "1", "body": "The lease ends.", "title": "Flat"}),
        ("RetentionDays", {"id": "1", "contents": '"Logs"\n{"RetentionDays": 7}'}),
        ("title", {"id": "a#1", "contents": '"a"\n{"title": 7}', "file": "a", "line": 1}),
        ("FY22", {"id": "1", "contents": '"Plan"\nThe FY22 budget.'}),
        ("tax", {"id": "1", "contents": '"Plan"\nTaxes are due.'}),
        ("\\textbf", {"id": "1", "contents": '"TeX"\nUse \\textbf.'}),
        ("teflon", {"id": "1", "contents": '"Plan"\nBuy Teflon™.'}),
    ],
)
def test_a_word_is_found_wherever_a_line_has_it(tmp_path, words, line):
    (tmp_path / "c").write_text(json.dumps(line) + "\n")
    with sketch_geometry(TINY_GEOMETRY):
        Corpus(tmp_path / "c").build_sketch()
    for sketch in (True, False):
        assert len(find(Corpus(tmp_path / "c", sketch=sketch), words, rerank=False)) == 1


def made_up(count, start="qz"):
    """Words of which none is a form of another."""
    return [f"{start}{number}x" for number in range(count)]


@pytest.mark.parametrize("count", [30, 70, 1100])
@pytest.mark.parametrize("place", [0, 0.5, 1])
def test_words_that_no_passage_has_do_not_hide_the_others(search, count, place):
    words = made_up(count)
    words.insert(int(place * count), "Leeds plaque")
    titles, result = search(FILM, " ".join(words))
    assert titles[0] == "Leeds" and not result.notice
    assert result.absent_words == tuple(made_up(count))


@pytest.mark.parametrize("command", [None, "rg -F the corpus.jsonl | head -n 3"])
@pytest.mark.parametrize("place", [0, 0.5, 1])
def test_a_passage_that_fits_one_stretch_of_a_long_question_beats_those_with_stray_words(
    search, command, place
):
    words, rng = made_up(600), random.Random(0)
    strays = [(f"Stray {n}", " and the ".join(rng.sample(words, 12))) for n in range(200)]
    sentence = "the keeper of Skerry lighthouse polished brass lanterns every winter night"
    words.insert(int(place * len(words)), sentence)
    assert search([*strays, ("Sought", sentence)], " ".join(words), command)[0][0] == "Sought"


@pytest.mark.parametrize(
    "before",
    ["the report was on the table " * 60, "".join(map(chr, range(0x4E00, 0x6B00)))],
    ids=["repeats", "Han"],
)
def test_the_end_of_a_question_counts_after_many_repeats_or_text_without_spaces(search, before):
    assert search([("Lease", "賃貸契約書 for the plaque")], f"{before}賃貸契約書")[0][:1] == ["Lease"]


def test_a_question_too_long_for_the_corpus_is_sought_by_its_rarest_words(search, monkeypatch):
    monkeypatch.setattr(by_words, "_MOST_PARTS", 1)
    common = [(f"Common {n}", " ".join([*made_up(80), str(n)])) for n in range(4)]
    titles, result = search([*common, *FILM], " ".join([*made_up(80), "Leeds city plaque"]))
    assert "Leeds" in titles and "sought by the 24 rarest of its words" in result.notice


def test_the_reranker_is_spared_a_question_of_which_it_would_read_only_the_start(search, reranker):
    question = f"{' '.join(made_up(70))} What is the city with the plaque that the director has?"
    titles, result = search(FILM, question, rerank=True)
    assert titles[0] == "Leeds" and not result.reranker


def test_an_empty_pattern_still_reads_the_file_in_order(search):
    assert search(FILM, "Leeds", "rg '' corpus.jsonl | head -n 2")[0] == ["Salt Road", "Ada Quill"]


def test_a_path_names_the_document_and_a_heading_the_passage(search):
    passages = [
        (f"{name} {year} {heading}", f"[§ {heading}]\nThe total was 5.", f"{name.upper()}_{year}_10K.pdf")
        for name in ("Amcor", "Boeing")
        for year in (2022, 2023)
        for heading in ("Debt", "Inventories")
    ]
    untitled = [(str(n), text, file) for n, (_, text, file) in enumerate(passages)]
    for question, title in [
        ("Amcor FY23 inventory", "Amcor 2023 Inventories"),
        ("What was Boeing's total debt in 2022?", "Boeing 2022 Debt"),
    ]:
        assert passages[int(search(untitled, question)[0][0])][0] == title


def test_the_question_orders_the_matches_and_the_subject_chooses_them(search):
    passages = [("A", "Acme pays rent."), ("B", "Acme ends its lease."), ("C", "When does the lease end?")]
    command = "rg -F Acme corpus.jsonl | head -n 5"
    assert search(passages, "When does the lease end?", command)[0] == ["B", "A"]
    assert search(passages, "What is the rent?", command)[0] == ["A", "B"]
    assert search(passages, "When does the lease end?", command, assist=False)[0] == ["A", "B"]


def test_the_best_match_of_a_common_subject_is_found_however_late_it_is(search):
    passages = [(f"N{n}", f"Acme opened shop {n}.") for n in range(3 * gather.LINES_A_QUERY)]
    passages.append(("Late", "Acme bought a walrus."))
    assert search(passages, "Who has a walrus?", "rg -F Acme corpus.jsonl | head -n 1")[0] == ["Late"]


@pytest.mark.parametrize(
    ("stages", "expected"),
    [
        ("rg -i occupation | head -n 3", ["Shop", "Toni Vale"]),
        ("rg -i occupation | head -n 2", ["Shop"]),
        ("rg Leeds | head -n 3", ["Shop"]),
        ("rg 1999 | head -n 3", ["Shop"]),
        ("rg -v painter | head -n 3", ["Shop"]),
        ("rg 'occ.*on' | head -n 3", ["Shop"]),
        ("rg -i occupation | sort | head -n 3", ["Shop"]),
    ],
)
def test_only_a_guessed_word_may_be_lacking_and_only_in_the_last_line(search, stages, expected):
    passages = [
        ("Toni Vale", "Toni Vale is a painter."),
        ("Shop", "Leeds, 1999: an occupation by Toni Vale."),
    ]
    command = f'rg -F "Toni Vale" corpus.jsonl | {stages}'
    found, result = search(passages, "Who is Toni Vale?", command)
    assert found == expected and ("last line is no match" in result.notice) == (len(found) == 2)
    assert search(passages, None, command)[0] == ["Shop"]


def test_alternatives_get_only_matches(search):
    passages = [("Toni Vale", "Toni Vale is a painter."), ("Shop", "An occupation by Toni Vale and Bo Lind.")]
    command = 'rg -e "Toni Vale" -e "Bo Lind" corpus.jsonl | rg occupation | head -n 5'
    assert search(passages, "Who is Toni Vale?", command)[0] == ["Shop"]


def test_a_phrase_is_loosened_to_its_words_before_it_is_dropped(search):
    passages = [("Acme", "Acme is a firm."), ("Deal", "The date on which Acme's lease will end.")]
    found, result = search(passages, None, 'rg Acme corpus.jsonl | rg "lease end date" | head -n 5')
    assert found == ["Deal"] and 'in any order for "lease end date"' in result.notice
    found, result = search(passages, None, 'rg Acme corpus.jsonl | rg "walrus end date" | head -n 5')
    assert len(found) == 2 and 'dropped "walrus end date"' in result.notice


def test_a_later_hop_is_not_pulled_back(search):
    assert search(FILM, HOP, QUILL(1))[0] == ["Ada Quill"]


def test_nor_does_the_reranker_pull_it_back(search, reranker):
    first, second = reranker.score(HOP, [text for _, text in FILM[:2]])
    assert first > second + 5
    assert search(FILM, HOP, QUILL(1), rerank=True)[0] == ["Ada Quill"]


@pytest.mark.parametrize("question", [None, HOP])
def test_a_passage_that_was_shown_gives_way_but_is_never_lost(search, question):
    found, result = search(FILM, question, QUILL(1), shown=["0", "1"])
    assert found == ["Leeds"] and "already shown" in result.notice
    assert search(FILM, question, QUILL(5), shown=["1"])[0][2:] == ["Ada Quill"]
    assert search(FILM, question, QUILL(1), shown=["0", "1", "2"])[0] == ["Ada Quill"]


def test_new_passages_are_sought_past_many_shown_ones_and_in_other_alternatives(search):
    passages = [(f"N{n}", f"Acme opened shop {n}.") for n in range(300)]
    shown = list(map(str, range(gather.LINES_A_QUERY)))
    (title,) = search(passages, None, "rg -F Acme corpus.jsonl | head -n 1", shown=shown)[0]
    assert title[1:] not in shown
    passages = [("A", "Acme."), ("B", "Bolt."), ("C", "Bolt again.")]
    assert "A" not in search(passages, None, "rg -e Acme -e Bolt corpus.jsonl | head -n 2", shown=["0"])[0]


WORDY = [
    ("One", "Who wrote the song is a question that the quiz about the song asks."),
    ("Two", "The song was composed by Ada Quill, and she also penned its lyrics."),
]


def test_the_reranker_reads_meaning_and_is_named(search, reranker):
    question = "who is the composer that wrote the song"
    assert search(WORDY, question)[0][0] == "One"
    found, result = search(WORDY, question, rerank=True)
    assert found[0] == "Two" and result.reranker == reranker.name


def test_the_sentence_encoder_lifts_a_passage_from_beyond_the_cross_encoders_reach(
    search, reranker, monkeypatch
):
    quizzes = [(f"Quiz {n}", f"Quiz {n} has a tall man, a tower and a dog.") for n in range(12)]
    passages = [*quizzes, ("Mast", "At 330 metres, the tower is as tall as a hill or a cliff by the sea.")]
    monkeypatch.setattr(rank, "_weights", lambda *_: [-(name == "similar") for name in rank.feature_names()])
    assert "Mast" not in search(passages, "how tall is the tower")[0]
    assert search(passages, "how tall is the tower", rerank=True)[0][0] == "Mast"


def test_the_reranker_reads_an_answer_that_comes_late_in_its_passage(search, reranker):
    weather = "It rained all week in the hills, and the roads were closed. " * 30
    passages = [(title, weather + text) for title, text in WORDY]
    question = "who is the composer that wrote the song"
    assert [search(passages, question, rerank=each)[0][0] for each in (False, True)] == ["One", "Two"]


def test_a_busy_reranker_does_not_cost_the_search(search, reranker):
    with reranker._lock:
        found, result = search(WORDY, "who wrote the song", rerank=True, timeout=2)
    assert len(found) == 2 and "not reranked" in result.notice and not result.reranker


def test_without_the_reranker_the_search_goes_on_and_says_so(search, hub, monkeypatch, tmp_path, caplog):
    monkeypatch.setenv("GREPSEEK_CACHE", str(tmp_path / "empty"))
    monkeypatch.setattr(cross_encoder, "_shared", cross_encoder.CrossEncoder())
    found, result = search(WORDY, "who wrote the song", rerank=True)
    assert len(found) == 2 and "not reranked: cannot fetch" in result.notice and not result.reranker
    assert len(find(Corpus(tmp_path / "corpus.jsonl"), "the song")) == 2 and "not reranked" in caplog.text


@pytest.mark.parametrize("size", ["wide", "small", "large"], indirect=True)
def test_generated_corpora_give_the_same_lines_under_any_sketch(tmp_path, monkeypatch, size):
    monkeypatch.setattr(by_words, "_COVERED_IF_SMALL", 10)
    monkeypatch.setattr(by_words, "_COVERED_IF_LARGE", 10)
    rng, path = random.Random(0), tmp_path / "corpus.jsonl"
    words = "Éric lease leasing leases US the and Straße co-op 東京 都市 1999 FY22 2022 war wars x_y".split()
    words += ["ﬁne", "warring", "use", "using", *SPELLED_VARIOUSLY]
    words += ["Москва", "(film)", "O’Neill", '"', "\\", "a,b", *(f"word{n}" for n in range(40))]

    def text(most):
        return rng.choice([" ", " ", "", "–"]).join(rng.choices(words, k=rng.randint(1, most)))

    rows = [{"id": str(n), "contents": f'"{text(2)}"\n{text(12)}'} for n in range(600)]
    rows = [row | {"file": f"{text(2)}.md", "line": 1} if rng.random() < 0.3 else row for row in rows]
    lines = [json.dumps(row, ensure_ascii=rng.random() < 0.5).encode() for row in rows]
    path.write_bytes(b"\n".join([*lines, b"", b"bad \xff lease", text(9).encode()]))
    questions = [text(5) + " lease" * (n % 9 == 0) for n in range(150)]
    questions = [asked for asked in questions if any(map(str.isalnum, asked))]
    commands = [BestPassages(3, numbered=True), "rg word1 corpus.jsonl | rg war | head -n 3"]

    def results(corpus):
        return [
            corpus.search(Query(each, assist=True, focus=Focus.of(asked)))
            for asked in questions
            for each in commands
        ]

    scanned = results(Corpus(path, sketch=False))
    assert len({result.stdout for result in scanned}) > 150
    for geometry in (TINY_GEOMETRY, (64, 512, 2), (700, 4096, 64)):
        path.with_suffix(".jsonl.sketch").unlink(missing_ok=True)
        with sketch_geometry(geometry):
            Corpus(path).build_sketch()
        assert results(Corpus(path)) == scanned


@pytest.mark.usefixtures("size")
def test_a_question_with_no_word_gives_nothing(search):
    assert search(FILM, "\\")[0] == []


@pytest.mark.parametrize("content", [b"", b"\n\n", b"\xff\xfe", b"x" * 100_000])
def test_a_corpus_with_no_such_word_gives_nothing(tmp_path, content):
    (tmp_path / "c").write_bytes(content)
    assert find(Corpus(tmp_path / "c"), "lease", rerank=False) == []


@pytest.mark.parametrize(
    ("words", "options", "cause"),
    [
        ("", {}, "no word"),
        ("?!", {}, "no word"),
        ("x" * 9000, {}, "at most 8,192"),
        ("x", {"top": 0}, "from 1 to 1,000"),
        ("x", {"paths": ["a"]}, "only to a corpus of documents"),
    ],
    ids=range(5),
)
def test_bad_words_are_refused(tmp_path, words, options, cause):
    (tmp_path / "c").write_text("x\n")
    with pytest.raises(GrepSeekError, match=cause):
        find(Corpus(tmp_path / "c"), words, rerank=False, **options)


@pytest.mark.parametrize(
    ("command", "words", "rest"),
    [
        ('find "lease end"', "lease end", BestPassages(top=5)),
        ("find lease end date | head -2", "lease end date", BestPassages(then="head -2")),
        ("find lease | grep room", "lease", BestPassages(top=5, then="grep room")),
        ("find 'net sales' 'a b.pdf' *.md", "net sales", BestPassages(top=5, paths=("a b.pdf", "*.md"))),
    ],
)
def test_a_models_find_is_read(command, words, rest):
    assert read_find(command) == (words, rest)


@pytest.mark.parametrize("command", ["find", "find .", "find docs -name '*.md'", "find a; ls", "rg find"])
def test_the_program_find_is_left_alone(command):
    assert read_find(command) is None and not is_plain_words(f"{command} ")

"""Other languages have their own stems, function words and reranker, among English passages too."""

import pytest

from grepseek import open_corpus
from grepseek.runtime.encoders import cross_encoder
from grepseek.runtime.encoders.cross_encoder import MultilingualCrossEncoder, load_multilingual_cross_encoder
from grepseek.search.assist import rerank
from tests.conftest import fetched
from tests.ranked import UP_TO_SMALL, sizes

INSURANCE = "Die Hausratversicherung wird im März von dem Konto abgebucht."
TURKISH = "Bu evlerin kirası her ay bankaya ödenir ve bu ışıklar için çok yüksektir."
LEASES = [
    ("Frage", "Wann endet der Mietvertrag, ist die Frage, die sich in dem Quiz über den Mietvertrag stellt."),
    ("Ende", "Der Mietvertrag endet am 30. Juni 2026, wenn er nicht verlängert wird."),
    ("Ordner", "Der Mietvertrag liegt in dem Ordner, der mit den Rechnungen endet."),
]


@pytest.fixture(scope="module")
def multilingual():
    return fetched(load_multilingual_cross_encoder)


@pytest.mark.usefixtures("size")
@pytest.mark.parametrize(
    ("question", "text"),
    [
        ("Hunde", "Der Hund war in dem Garten und hat die Katze gejagt."),
        ("pagar factura", "Las facturas de la luz se pagan en el banco cada mes."),
        ("résiliation", "L'assurance de la maison a été résiliée par le client."),
        ("woningen", "Het contract van de woning loopt niet af."),
        ("bilet", "İstanbul için bu biletleri aldık ama çok pahalı."),
        ("дача", "Мы были на даче всё лето."),
        ("ΛΟΓΑΡΙΑΣΜΟΣ", "Οι λογαριασμοί της τράπεζας είναι εδώ."),
        ("المدرسة", "ذهب الولد إلى مدرسة جديدة"),
        ("किताब", "बच्चों की किताबें स्कूल में हैं।"),
    ],
    ids=["de", "es", "fr", "nl", "tr", "ru", "el", "ar", "hi"],
)
def test_a_word_is_found_in_its_other_forms(search, question, text):
    titles, result = search([("1", text)], question)
    assert titles == ["1"] and not result.absent_words and not result.notice


@pytest.mark.parametrize(
    ("question", "text"),
    [("kira", TURKISH), ("ışık", TURKISH), ("cheval", "Les chevaux sont dans le pré avec les vaches.")],
    ids=["kira", "isik", "cheval"],
)
def test_a_short_ending_is_allowed_where_the_stemmer_stumbles(search, question, text):
    assert search([("1", text)], question)[0] == ["1"]


@pytest.mark.parametrize(
    ("question", "text"),
    [
        ("biletler", "Ankara için bu bilet ve bu otel çok pahalı ama biz de aldık."),
        ("pagaron", "Las facturas de la luz se pagan en el banco cada mes."),
    ],
    ids=["tr", "es"],
)
def test_a_word_with_a_longer_ending_than_the_passages_is_found_among_english(search, question, text):
    assert search([("1", text)], question)[0] == ["1"]


def test_a_short_word_is_not_found_inside_another(search):
    assert search([("1", "Удача нам не помогла.")], "дача")[0] == []


@sizes(*UP_TO_SMALL)
@pytest.mark.parametrize(
    ("question", "text"),
    [
        ("Versicherung", INSURANCE),
        ("Versicherungen", INSURANCE),
        ("verzekering", "De inboedelverzekering wordt in maart van de rekening afgeschreven."),
    ],
)
def test_the_end_of_a_compound_is_found(search, question, text):
    assert search([("1", text)], question)[0] == ["1"]


def test_a_line_too_terse_to_tell_its_language_does_not_hide_a_compound(search):
    assert "1" in search([("1", INSURANCE), ("2", "Haftpflichtversicherung 2026")], "Versicherung")[0]


def test_function_words_alone_find_no_passage(search):
    passages = [("1", INSURANCE), ("2", "Der Hund ist in dem Garten und wird von dem Kind gerufen.")]
    assert search(passages, "wird die Versicherung von dem Konto abgebucht")[0] == ["1"]


def test_english_keeps_the_words_that_are_function_words_elsewhere(search):
    passages = [
        ("German", "Der Hund ist in dem Garten und wird von dem Kind gerufen."),
        ("Hat", "The hat that was lost in the war."),
        ("Coat", "The coat that was lost."),
    ]
    assert search(passages, "the hat that was lost")[0][0] == "Hat"


def test_vietnamese_marks_tell_words_apart(search):
    passages = [
        ("Table", "Cái bàn của tôi không được để trong nhà và ngoài sân của anh."),
        ("Friend", "Bạn của tôi không được vào trong nhà."),
    ]
    assert [search(passages, asked)[0][0] for asked in ("bàn của tôi", "bạn của tôi")] == ["Table", "Friend"]


def test_the_multilingual_reranker_knows_the_answer_from_its_words(multilingual):
    quiz, answer, folder = multilingual.score("Wann läuft der Mietvertrag aus?", [text for _, text in LEASES])
    assert answer > max(quiz, folder) + 2


def test_german_is_reranked_by_the_multilingual_model(search, multilingual):
    titles, result = search(LEASES, "Wann läuft der Mietvertrag aus?", rerank=True)
    assert titles[0] == "Ende" and result.reranker == multilingual.name


def test_without_the_multilingual_reranker_the_search_goes_on_and_says_so(search, hub, monkeypatch, tmp_path):
    monkeypatch.setenv("GREPSEEK_CACHE", str(tmp_path / "empty"))
    monkeypatch.setattr(cross_encoder, "_multilingual", MultilingualCrossEncoder())
    titles, result = search(LEASES, "Wann endet der Mietvertrag?", rerank=True)
    assert len(titles) == 3 and "not reranked: cannot fetch" in result.notice and not result.reranker


@pytest.mark.parametrize(
    ("question", "texts"),
    [
        ("Bob city", ["name,city\nAnn,Los Angeles", "name,city\nBob,Las Vegas", "city,licence\nrich,MIT"]),
        ("laundry", ["To do: no milk, no eggs, do laundry", "Do not run. No laundry on Sunday. Do as asked"]),
    ],
)
def test_terse_english_does_not_fetch_the_multilingual_reranker(opened, monkeypatch, question, texts):
    fetches = []
    monkeypatch.setattr(rerank, "load_multilingual_cross_encoder", lambda: fetches.append(1))
    with opened(enumerate(texts)) as corpus:
        assert len(corpus.find(question, rerank=True).hits) > 1 and not fetches


def test_a_file_in_another_language_has_its_stems_as_soon_as_it_is_added(tmp_path):
    for number in range(200):
        (tmp_path / f"{number}.txt").write_text(f"The report of the company was in room {number}. " * 20)
    with open_corpus(tmp_path, watch=True) as corpus:
        assert not corpus.find("Vertrag").hits
        (tmp_path / "de.txt").write_text("Der Mietvertrag für die Wohnung ist nicht mehr gültig.", "utf-8")
        result = corpus.find("Vertrag Wohnungen")
    assert [hit.file for hit in result.hits] == ["de.txt"] and not result.absent_words and not result.notice

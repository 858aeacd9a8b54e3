"""A passage is found by its meaning, and nothing is found where nothing fits."""

import pytest

from tests.ranked import HOUSEHOLD

ONLY_IN_MEANING = "share no word with the question"


@pytest.mark.usefixtures("size")
@pytest.mark.parametrize(("question", "title"), [("vacation", "Leave"), ("wages", "Pay"), ("puppy", "Vet")])
def test_a_word_of_like_meaning_is_found_with_a_notice(search, question, title):
    titles, result = search(HOUSEHOLD, question)
    assert titles[:1] == [title] and ONLY_IN_MEANING in result.notice and result.absent_words == (question,)


@pytest.mark.parametrize(
    ("question", "title"), [("how much do I earn", "Pay"), ("vacation allowance", "Leave")]
)
def test_a_corpus_that_is_read_whole_answers_a_question_in_other_words(search, question, title):
    assert title in search(HOUSEHOLD, question)[0][:2]


@pytest.mark.usefixtures("size")
@pytest.mark.parametrize(
    "question", ["quantum chromodynamics", "who won the world cup", "medieval castles", "zebra", "xqzzy"]
)
def test_nothing_is_found_where_nothing_fits(search, question):
    titles, result = search(HOUSEHOLD, question)
    assert not titles and not result.notice and result.absent_words


@pytest.mark.usefixtures("size")
def test_the_word_itself_outranks_one_of_like_meaning(search):
    titles, result = search([*HOUSEHOLD, ("Trip", "We booked a vacation at the coast.")], "vacation")
    assert titles[0] == "Trip" and ("near in meaning" in result.notice) == (len(titles) > 1)


@pytest.mark.usefixtures("size")
def test_only_the_named_files_are_read_for_their_meaning(opened):
    with opened(HOUSEHOLD) as corpus:
        for paths, files in [(["Loaf.txt"], []), (["Loaf.txt", "Leave.txt"], ["Leave.txt"])]:
            assert [hit.file for hit in corpus.find("vacation", paths=paths, rerank=False).hits] == files


def test_a_search_by_file_finds_other_words_too(opened):
    with opened(HOUSEHOLD) as corpus:
        result = corpus.find("vacation", per_file=1, rerank=False)
    assert result.hits[0].file == "Leave.txt" and ONLY_IN_MEANING in result.notice


def test_terse_notes_in_english_are_found_by_their_meaning(opened):
    notes = [("Pay", "Salary: 52,000"), ("Leave", "Holiday: 25 days"), ("Boiler", "Plumber invoice, paid")]
    with opened(notes) as corpus:
        assert [hit.file for hit in corpus.find("vacation", rerank=False).hits][:1] == ["Leave.txt"]


def test_a_command_gets_no_lines_that_are_only_near_in_meaning(search):
    assert search(HOUSEHOLD, "vacation", "rg -F vacation corpus.jsonl | head -n 3")[0] == []


def test_a_passage_that_is_only_near_in_meaning_is_counted_and_is_no_file_that_fits(opened):
    with opened([("a", "The salary is fixed."), ("b", "Wages and income: what employees earn.")]) as corpus:
        assert "none of the words: 1 of these 2" in corpus.find("gross salary").notice
        assert [hit.file for hit in corpus.find("gross salary", per_file=1).hits] == ["a.txt"]

"""A word that no passage has is corrected to one that some passage does, with a notice."""

import unicodedata

import pytest

from tests.ranked import HOUSEHOLD, UP_TO_SMALL, sizes


@pytest.mark.usefixtures("size")
@pytest.mark.parametrize(
    ("typed", "meant", "title"),
    [
        ("plumbr", "plumber", "Boiler"),
        ("salery", "salary", "Pay"),
        ("hoilday", "holiday", "Leave"),
        ("vacinaton", "vaccination", "Vet"),
    ],
)
def test_a_mistyped_word_is_corrected(search, typed, meant, title):
    titles, result = search(HOUSEHOLD, typed)
    assert titles[0] == title and result.notice.startswith(f'Searched for "{meant}" in place of "{typed}".')


@sizes(*UP_TO_SMALL)
@pytest.mark.parametrize("typed", ["Kowalczik", "Kowalcyzk", "Kowalzyk", "Cowalczyk"])
def test_a_mistyped_name_is_corrected(search, typed):
    titles, result = search(HOUSEHOLD, typed)
    assert titles[0] == "Flat" and '"Kowalczyk" in place of' in result.notice


@pytest.mark.usefixtures("size")
def test_the_lines_of_the_other_words_correct_a_name_at_any_size(search):
    assert '"Kowalczyk" in place of' in search(HOUSEHOLD, "rent Kowalczik")[1].notice


@pytest.mark.usefixtures("size")
@pytest.mark.parametrize("word", ["broad", "value", "ovan", "52001", "xqzzyv"])
def test_a_real_word_a_short_one_and_a_figure_are_left_alone(search, word):
    result = search(HOUSEHOLD, word)[1]
    assert "in place of" not in result.notice and result.absent_words == (word,)


def test_a_slip_that_a_passage_has_too_is_sought_as_it_is(search):
    titles, result = search([*HOUSEHOLD, ("Slip", "Ring the plumbr.")], "plumbr")
    assert titles[0] == "Slip" and not result.notice


@pytest.mark.parametrize("form", ["NFC", "NFD"])
def test_the_word_that_the_notice_names_is_the_one_that_was_sought(search, form):
    titles, result = search(HOUSEHOLD, unicodedata.normalize(form, "Kowálczik"))
    assert "in place of" in result.notice and titles[:1] == ["Flat"]


@pytest.mark.usefixtures("size")
@pytest.mark.parametrize("typed", ["plumbr", "Kowalczik"])
def test_no_word_is_taken_from_outside_the_paths(opened, typed):
    with opened(HOUSEHOLD) as corpus:
        found = corpus.find(typed, paths=["Pay.txt"], rerank=False)
        ran = corpus.run(f"rg {typed} Pay.txt", assist=True)
    for result in (found, ran):
        assert not result.hits and "plumber" not in result.notice and "Kowalczyk" not in result.notice


@pytest.mark.parametrize("options", [{"paths": ["Boiler.txt"]}, {"per_file": 1}])
def test_a_word_is_corrected_within_paths_and_by_file(opened, options):
    with opened(HOUSEHOLD) as corpus:
        result = corpus.find("plumbr", rerank=False, **options)
    assert result.hits[0].file == "Boiler.txt" and '"plumber"' in result.notice


@sizes(*UP_TO_SMALL)
def test_a_commands_subject_is_corrected_but_never_in_a_count(search):
    titles, result = search(HOUSEHOLD, None, "rg -F 'Mrs Kowalczik' corpus.jsonl | head -n 3")
    assert titles == ["Flat"] and '"Mrs Kowalczyk" was sought' in result.notice
    assert search(HOUSEHOLD, None, "rg -c -F Kowalczik corpus.jsonl")[1].stdout == b""


def test_a_corrected_subject_that_the_line_has_as_it_is_has_no_other_spellings(search):
    result = search(HOUSEHOLD, None, "rg -F plumbr corpus.jsonl | head -n 3")[1]
    assert result.notice == 'No line holds "plumbr", so "plumber" was sought.'


@sizes("small")
def test_the_first_word_of_a_text_is_a_correction_too(search):
    titles, result = search([("Rent", "Kowalczyk paid it.")], "Kowalczik")
    assert titles == ["Rent"] and '"Kowalczyk" in place of' in result.notice

"""A code, a figure, a date or a name is found however the passage writes it."""

import unicodedata

import pytest

from tests.ranked import HOUSEHOLD, UP_TO_SMALL, sizes

ALIKE = [
    ("TR2290C", "TR-2290-C"),
    ("XK 4410 B", "XK-4410-B"),
    ("14250", "14,250"),
    ("1250000", "1.250.000"),
    ("v5.2.9", "5.2.9"),
    ("maxPoolSize", "max_pool_size"),
    ("Muehlheim", "Mühlheim"),
    ("Schroeder", "Schröder"),
    ("2026-03-09", "9 March 2026"),
    ("2026-03-21", "March 21st, 2026"),
    ("21.03.2026", "21 Mar 2026"),
    ("3/21/2026", "2026-03-21"),
]


def first_of(search, question, right, wrong):
    """The wrong passage is the shorter, so it wins unless the right one has more of the question."""
    passages = [("Wrong", f"The visit: {wrong}."), ("Right", f"The visit: {right} was in the old book.")]
    return search(passages, f"visit {question}")[0][0]


@pytest.mark.usefixtures("size")
@pytest.mark.parametrize("pair", ALIKE, ids=" ".join)
def test_either_spelling_finds_the_other(search, pair):
    for asked, written in (pair, pair[::-1]):
        titles, result = search([("Right", f"It has {written} on it."), *HOUSEHOLD], asked)
        assert titles[:1] == ["Right"] and not result.absent_words and not result.notice


@sizes("whole", "large")
@pytest.mark.parametrize(
    ("question", "right", "wrong"),
    [
        ("3.11.4", "3.11.4", "3.4.11"),
        ("5.2.9", "v5.2.9", "9.2.5"),
        ("TR-2290-C", "TR2290C", "C 2290 TR"),
        ("C++", "C++", "C"),
        ("C#", "C#", "C++"),
        ("C", "C", "C#"),
        ("14250", "14\u202f250", "250 of 14"),
        ("2026-03-09", "9 March 2026", "2026-09-03"),
        ("2026-03-09", "09-Mar-2026", "2026-09-03"),
        ("9 de marzo de 2026", "2026-03-09", "2026-09-03"),
    ],
)
def test_the_same_thing_outranks_its_scattered_parts(search, question, right, wrong):
    assert first_of(search, question, right, wrong) == "Right"


@pytest.mark.parametrize(
    "written",
    [
        "March 09, 2026",
        "Mar. 9, 2026",
        "9 March, 2026",
        "9th of March 2026",
        "9 de marzo de 2026",
    ],
)
def test_a_date_is_found_in_its_other_usual_forms(search, written):
    assert first_of(search, "2026-03-09", written, "2026-09-03") == "Right"


def test_a_date_is_found_in_a_timestamp(search):
    assert first_of(search, "9 March 2026", "2026-03-09T10:00:00Z", "2026-09-03") == "Right"


@sizes(*UP_TO_SMALL)
@pytest.mark.parametrize("question", ["retry backoff", "retries", "compute_retry_backoff", "http response"])
def test_the_parts_of_a_name_in_camel_case_are_found(search, question):
    passages = [("Code", "Call computeRetryBackoff and then parseHTTPResponse."), *HOUSEHOLD]
    assert search(passages, question)[0][:1] == ["Code"]


def test_a_name_in_camel_case_is_found_in_a_longer_one(search):
    assert search([("Code", "Call computeRetryBackoff first.")], "retryBackoff")[0] == ["Code"]


def test_an_umlaut_typed_as_two_characters_is_spelled_out_too(search):
    question = unicodedata.normalize("NFD", "Schröder")
    assert search([("Right", "The flat is let to Frau Schroeder.")], question)[0][:1] == ["Right"]


@pytest.mark.parametrize(("question", "text"), [("14250", "114,250"), ("14250", "14,250,000"), ("S3", "S 3")])
def test_another_figure_or_code_is_not_taken_for_it(search, question, text):
    assert search([("Other", f"It has {text} on it.")], question)[1].absent_words == (question,)


@pytest.mark.usefixtures("size")
@pytest.mark.parametrize(
    ("subject", "written"), [("14250", "14,250"), ("TR2290C", "TR-2290-C"), ("2026-03-09", "9 March 2026")]
)
def test_a_commands_subject_is_respelled_with_a_notice(search, subject, written):
    passages, command = [("Right", f"It has {written} on it.")], f"rg -F {subject} corpus.jsonl | head -n 3"
    titles, result = search(passages, None, command)
    assert titles == ["Right"] and subject in result.notice
    assert search(passages, None, command, assist=False)[0] == []


def test_a_subject_that_a_line_holds_is_not_respelled(search):
    passages = [("Bare", "It cost 14250."), ("Grouped", "It cost 14,250.")]
    titles, result = search(passages, None, "rg -F 14250 corpus.jsonl | head -n 3")
    assert titles[0] == "Bare" and "No line holds" not in result.notice


@pytest.mark.parametrize(
    "odd",
    ["x_\\y", "2026-02-30", "1٢٣٤٥", "ﷺ", "½", "ǅ1a", "9" * 5000, "a1" * 500, "v1" + ".1" * 500, "ß" * 40],
    ids=range(10),
)
def test_odd_words_do_not_hide_the_others(search, odd):
    assert search(HOUSEHOLD, f"{odd} boiler valve")[0][0] == "Boiler"


def test_a_fraction_is_not_taken_for_thousands(search):
    assert search([("Bolt", "It is 1.250 mm."), ("Rent", "Sie ist 1.250,00 im Monat.")], "1250")[0] == [
        "Rent"
    ]


@pytest.mark.parametrize("question", ["1" + ",000" * 1500, "1." * 4000], ids=["commas", "stops"])
def test_a_figure_of_any_length_is_sought(search, question):
    assert search([("One", "It is 1.")], question)[0][0] in ("One", "Note 1")

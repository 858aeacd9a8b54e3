from itertools import pairwise

import pytest

from grepseek.text.excerpts import excerpt, excerpt_in_pieces
from grepseek.text.sentences import is_stop_after, sentence_ends
from grepseek.text.words import is_function_word


@pytest.mark.parametrize(
    ("text", "start", "end", "expected"),
    [
        ("one two three four", 0, 99, "one two three four"),
        ("one two three four", -5, 5, "one two …"),
        ("one two three four", 1, 9, "… two three …"),
        ("字" * 100, 10, 13, "… 字字字 …"),
        ("", 0, 10, ""),
    ],
)
def test_an_excerpt_has_whole_words_and_marks_what_it_leaves_out(text, start, end, expected):
    assert excerpt(text, start, end) == expected


def test_only_the_marks_inside_an_excerpt_split_it():
    assert excerpt_in_pieces("one two three four", 1, 9, [(0, 3), (8, 13)]) == ["… two ", "three", " …"]


@pytest.mark.parametrize(
    "sentences",
    [
        ["Dr. Roe met John F. Kennedy Jr. in the U.S. Senate. ", "It rained."],
        ["It is approx. five, or No. 5. [1] ", "**So it is.** ", "Yes"],
        ["It was sold to Acme Inc. [1] ", "Then it closed."],
        ["「家賃は五万円です。」[1]", "次の文。"],
        ["A list\n", "- of lines\n"],
    ],
)
def test_sentences(sentences):
    text = "".join(sentences)
    assert [text[start:end] for start, end in pairwise([0, *sentence_ends(text, r"\[\d\]")])] == sentences


def test_a_stop_after_a_word():
    assert is_stop_after("paris", '." ') and is_stop_after("5", ". ")
    assert not any([is_stop_after("mr", ". "), is_stop_after("f", ". "), is_stop_after("1", ".")])


def test_the_function_words_are_those_that_stored_runs_drew_their_questions_by():
    """A change to the kernel's list must not move a resumed run's documents between training and test."""
    listed = """
        a about after all also an and another any are as at be because been before being between both but by
        can could d did do does during each either for from had has have he her hers him his how i if in into
        is it its ll m many me more most much my neither no nor not of on one onto or other our out over re s
        same she should so some such t than that the their them then there these they this those through to
        under up upon us ve was we were what whats when where whether which while who whom whose why will with
        within would yes you your
    """
    assert all(map(is_function_word, listed.split()))
    assert not any(map(is_function_word, ["", "am", "doing", "may", "x", "rent", "running", "1990", "東"]))

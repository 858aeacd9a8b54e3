"""Which part of a passage the reranker's second pass is given."""

import pytest
from hypothesis import given, strategies as st

from grepseek.search.assist.reranker_text import RerankerText
from grepseek.search.assist.wording import Wording
from grepseek.text import corpus_line

WEATHER = "It rained all week in the hills. " * 20
ANSWER = "The lease ends in August."


def text_of(body, title="Flat"):
    line = corpus_line("1", title, body, {"file": "home/papers/flat.md"})
    return RerankerText((line, 0, 1), Wording("When does the lease end?"))


@pytest.mark.parametrize("body", ["", f"It rained. {ANSWER}", WEATHER, f"{ANSWER} {WEATHER}"], ids=len)
def test_a_text_is_read_from_its_start_unless_a_later_part_fits_better(body):
    text = text_of(body)
    assert text.from_best_sentence() == text.whole() and body.strip() in text.whole()


@pytest.mark.parametrize(
    "before", [WEATHER, f"A lease is a deal. {WEATHER}", "rain " * 200, "a\n" * 500], ids=len
)
def test_a_late_answer_comes_early_and_after_the_labels(before):
    window = text_of(f"{before}{ANSWER} {WEATHER}").from_best_sentence()
    assert window.startswith("home/papers. Flat. ") and ANSWER in window[:340]


@given(st.lists(st.sampled_from(["lease ", "end", ". ", "\n", "É", "東京。", "x" * 300, "[1]"]), max_size=40))
def test_any_text_loses_only_its_start(parts):
    text = text_of("".join(parts))
    assert text.whole().endswith(
        text.from_best_sentence().removeprefix("home/papers. Flat").removeprefix(". ")
    )

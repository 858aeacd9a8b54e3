"""What a saved conversation does when it is opened."""

import random

import pyromark
import pytest

from grepseek import Trajectory, as_markdown
from grepseek.agent.trajectory import StopReason


def saved(answer):
    return as_markdown([Trajectory("Why?", answer, StopReason.ANSWER)])


def is_live(markdown):
    pages = [
        pyromark.html(markdown, options=each)
        for each in (pyromark.Options(0), pyromark.Options.ENABLE_TABLES)
    ]
    return any(tag in page for page in pages for tag in ("<a ", "<img", "<b>"))


@pytest.mark.parametrize(
    ("character", "escape"),
    [("\x1b", r"\x1b"), ("\x07", r"\x07"), ("\x9b", r"\x9b"), ("\u202e", r"\u202e"), ("\ud800", r"\ud800")],
)
def test_a_control_character_is_written_as_an_escape(character, escape):
    text = f"a{character}b"
    markdown = as_markdown(
        [Trajectory(text, text, StopReason.ANSWER, sources=[{"title": text, "text": text}])]
    )
    assert character not in markdown
    assert pyromark.html(markdown).count(f"a{escape}b") == 4


def test_a_carriage_return_ends_a_line_only_before_a_newline():
    assert "a\nb\\rc\n" in saved("a\r\nb\rc")


@pytest.mark.parametrize(
    "answer",
    [
        "[a](javascript:alert(1))",
        "[a]( <JaVaScRiPt:alert(1)> 'title')",
        "[a](java&#115;cript&colon;alert(1))",
        "[a](data:text/html,x)",
        "<javascript:alert(1)>",
        "\\\\<vbscript:x>",
        "[a][r]\n\n[r]: javascript:alert(1)",
        "[1]\n\n> - [1]:\n>   javascript:alert(1)",
        "[[a](javascript:x)](javascript:y)",
        "[a](javascript:`) `[b](javascript:x)`",
        "| a |\n|---|\n| ` |\n| `[a](javascript:x)` |",
        "| a | b | c |\n|---|---|---|\n| ` | [a](javascript:x) | ` |",
    ],
)
def test_no_link_stays_live(answer):
    assert not is_live(saved(answer))


def test_no_mixture_of_marks_makes_a_link():
    marks = [
        *"[]()<>`\\!:|\n ",
        "[a]",
        "(j:x)",
        "<jj:x>",
        "<b>",
        "\n\n",
        "```",
        "    ",
        "> ",
        "\n|-|\n",
        "\x1b",
    ]
    choose = random.Random(0).choices
    answers = ["".join(choose(marks, k=12)) for _ in range(3000)]
    assert [answer for answer in answers if is_live(saved(answer))] == []


def test_a_link_is_shown_as_it_was_written():
    assert "<p>See [a](javascript:x).</p>" in pyromark.html(saved("See [a](javascript:x)."))


def test_citations_and_code_are_left_as_they_are():
    answer = "In May [1][2], as `a[1](b)` and 1 < 2 say.\n\n```\nx[1]: <y>\n```"
    assert answer in saved(answer)


def test_one_answer_cannot_make_links_of_the_citations_in_another():
    answers = ["In May [1][2].", "[2]: javascript:alert(1)"]
    markdown = as_markdown([Trajectory("Why?", each, StopReason.ANSWER) for each in answers])
    assert answers[0] in markdown
    assert not is_live(markdown)

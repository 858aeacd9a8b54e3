from dataclasses import replace

import pytest

from grepseek.models.formats.wire import render_answer
from grepseek.training.data.coldstart.leaks import Knowledge
from grepseek.training.data.coldstart.searches import take_search
from grepseek.training.data.coldstart.verifier import Draft, verify
from grepseek.training.data.outcome import Dropped, DropReason
from grepseek.training.data.worded_text import WordedText
from tests.training.coldstart.world import TWO_HOPS, environment, question

FILM = ("First the film.", 'rg -F "Salt Road" corpus.jsonl | head -n 3')
DIRECTOR = ("Piet Okonkwo made it.", 'rg -F "Piet Okonkwo" corpus.jsonl | head -n 3')


def play(world, searches, answer="Windhoek", asked=TWO_HOPS, **fields):
    episode = world.start(asked.question)
    for reasoning, command in searches:
        take_search(episode, reasoning, world.search(command))
    episode.take_turn(render_answer("That settles it.", answer))
    return Draft(episode.messages, **{"bridges": ["Piet Okonkwo"], **fields})


def reason(draft, world, asked=TWO_HOPS):
    with pytest.raises(Dropped) as drop:
        verify(draft, asked, world)
    return drop.value.reason


@pytest.mark.parametrize("assist", [False, True])
def test_an_honest_trajectory_passes(corpus, assist):
    world = environment(corpus, assist=assist)
    outputs = verify(play(world, [FILM, DIRECTOR]), TWO_HOPS, world)
    assert [output.command for output in outputs] == [FILM[1], DIRECTOR[1]]


@pytest.mark.parametrize(
    "searches",
    [
        [DIRECTOR],
        [("First the film, by Okonkwo.", FILM[1]), DIRECTOR],
        [FILM, ("He was born in WINDHOEK, I think.", DIRECTOR[1])],
        [FILM, (DIRECTOR[0], "rg -i windhoek corpus.jsonl")],
    ],
)
def test_a_secret_used_before_it_is_shown_is_a_leak(corpus, searches):
    world = environment(corpus)
    assert reason(play(world, searches), world) == DropReason.LEAK


@pytest.mark.parametrize(
    "pattern",
    [
        '"Zoë Marchetti"',
        '"zoe marchetti"',
        '"Zoe\u0308-Marchetti"',
        r"'Zo\u00eb Marchetti'",
        "ZoeMarchetti",
        "Marchetti",
        "March",
        '"Marc""hetti"',
        "'Zo. M.rch.tti'",
        "'film|[Mm]archetti'",
        r"'\bZoe\s+Marchetti\b'",
        "-eMarchetti",
        "'Zoe Marketi'",
        "'Zoe Marchetti",
    ],
)
def test_no_spelling_hides_a_leak(pattern):
    knowledge = Knowledge("Who directed Harbour Lights?", ["Zoë Marchetti"])
    assert knowledge.leak_in_command(f"rg {pattern} corpus.jsonl | head -n 3") == "Zoë Marchetti"


def test_what_is_no_secret_is_no_leak():
    knowledge = Knowledge(
        "Which is older, Salt Road or the Hudson River?", ["Salt Road", "Doubs River", "3", "no", "F"]
    )
    assert knowledge.leak_in_command('rg -F "Salt Road" corpus.jsonl | rg -i -F river | head -n 3') is None
    assert knowledge.leak_in_reasoning("There was no match for the River, so Salt Road is next.") is None


@pytest.mark.parametrize(
    ("text", "phrase", "held"),
    [
        ("Jay-Z sang", "JayZ", True),
        ("1,000 men", "1000", True),
        ("won 2-1", "21", False),
        ("Parisian", "Paris", False),
        ("東京は日本の首都", "日本", True),
        ("anything", "?!", False),
    ],
)
def test_phrases_are_whole_words(text, phrase, held):
    assert WordedText(text).holds(WordedText(phrase)) is held


def test_an_edited_output_is_caught(corpus):
    world = environment(corpus)
    draft = play(world, [FILM, DIRECTOR])
    draft.messages[3]["content"] = draft.messages[3]["content"].replace("1967", "1968")
    assert reason(draft, world) == DropReason.OUTPUT_DIFFERS


def test_the_format_gate_applies(corpus):
    world = environment(corpus)
    draft = play(world, [FILM, DIRECTOR])
    draft.messages[-1]["content"] += " Anything else?"
    assert reason(draft, world) == DropReason.BAD_FORMAT


def test_the_answer_must_be_right_and_shown(corpus):
    world = environment(corpus)
    assert reason(play(world, [FILM, DIRECTOR], "Namibia"), world) == DropReason.WRONG_ANSWER
    assert reason(play(world, [FILM]), world) == DropReason.UNSUPPORTED


def test_neither_an_id_nor_what_was_cut_off_shows_anything(corpus):
    world, year = environment(corpus), question("When was Salt Road shot?", "1909")
    draft = play(world, [FILM], "1909", year)
    assert "1909" in draft.messages[3]["content"]
    assert reason(draft, world, year) == DropReason.UNSUPPORTED
    short = environment(corpus, tool_max_tokens=18)
    assert short.search(FILM[1]).lines[0].title == "Salt Road"
    assert reason(play(short, [FILM, DIRECTOR]), short) == DropReason.LEAK


def test_a_verdict_needs_its_grounds_and_comes_last(corpus):
    world, asked = environment(corpus), question("Is Salt Road from the sixties?", "yes")
    draft = play(world, [FILM], "yes", asked, grounds=["1967"])
    assert len(verify(draft, asked, world)) == 1
    assert reason(replace(draft, grounds=[]), world, asked) == DropReason.UNSUPPORTED
    assert reason(replace(draft, grounds=["1954"]), world, asked) == DropReason.UNSUPPORTED
    early = play(world, [("The answer is yes.", FILM[1])], "yes", asked, grounds=["1967"])
    assert reason(early, world, asked) == DropReason.LEAK


@pytest.mark.parametrize("limit", [{"max_turns": 2}, {"context_tokens": 100}])
def test_a_trajectory_must_fit(corpus, limit):
    assert (
        reason(play(environment(corpus), [FILM, DIRECTOR]), environment(corpus, **limit))
        == DropReason.TOO_LONG
    )

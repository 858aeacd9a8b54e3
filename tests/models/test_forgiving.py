import pytest

from grepseek.agent.episode import Episode
from grepseek.agent.streaming import StreamedTurn
from grepseek.models.formats import wire
from grepseek.models.formats.forgiving import read_turn

CALL = '{"name": "shell", "arguments": {"command": "ls"}}'
MENDED = [
    ("Paris", None, "Paris"),
    ("<think>a</think>\nIt is Paris.", None, "It is Paris."),
    ("<answer>Paris", None, "Paris"),
    (f"<think>Search. <tool_call>{CALL}</tool_call>", "ls", None),
    (f"```json\n{CALL}\n```", "ls", None),
    ("Run:\n```sh\nrg x corpus.jsonl\n```", "rg x corpus.jsonl", None),
    (f"<tool_call>{CALL}</tool_call>".replace("ls", r"rg \w+"), r"rg \w+", None),
    (f"<tool_call>{CALL}</tool_call>".replace("ls", 'rg "a b" x'), 'rg "a b" x', None),
]


@pytest.mark.parametrize(("text", "command", "answer"), MENDED)
def test_a_slip_is_mended_but_not_in_rl(text, command, answer):
    turn = read_turn(text)
    assert (turn.command, turn.answer, turn.well_formed) == (command, answer, False)
    strict = Episode("Who?", strict=True)
    assert strict.take_turn(text) is None and strict.stop_reason == "malformed_turn"


@pytest.mark.parametrize("text", ["", "Let me search for that.", "<think>Hm", "<tool_call>{oops</tool_call>"])
def test_what_is_no_answer_is_not_taken_for_one(text):
    assert read_turn(text).error is not None


def test_a_looping_reply_is_decoded_a_bounded_number_of_times(monkeypatch):
    decode, calls = wire._JSON.raw_decode, []
    monkeypatch.setattr(wire._JSON, "raw_decode", lambda *args: calls.append(1) or decode(*args))
    for repeats in (500, 5000):
        read_turn(f"<think>a</think><tool_call>{CALL}</tool_call>" * repeats)
    assert 0 < len(calls) < 500


@pytest.mark.parametrize("size", [1, 3, 1000])
@pytest.mark.parametrize(
    ("text", "reasoning", "answer"),
    [
        ("<think>a < b</think><answer>x<y</answer> more", "a < b", "x<y"),
        (f"Looking.<tool_call>{CALL}</tool_call>", "", "Looking."),
        ("Use <b> [1].", "", "Use <b> [1]."),
    ],
)
def test_a_stream_is_sorted_wherever_it_is_broken(text, reasoning, answer, size):
    seen = {True: "", False: ""}
    live = StreamedTurn(lambda piece, is_reasoning: seen.update({is_reasoning: seen[is_reasoning] + piece}))
    for start in range(0, len(text), size):
        live(text[start : start + size], False)
    assert seen == {True: reasoning, False: answer}

import pytest
from hypothesis import given, settings, strategies as st

from grepseek.models.formats.wire import (
    ends_with_action,
    parse_turn,
    render_answer,
    render_call,
    restore_opening_tag,
)

CALL = '<tool_call>\n{"name": "shell", "arguments": {"command": "ls"}}\n</tool_call>'
XML_CALL = "<tool_call>\n<function=shell>\n<parameter=command>\nls\n</parameter>\n</function>\n</tool_call>"
THINK = "<think>\nwhy\n</think>\n"
TAGS = [f"<{slash}{tag}>" for tag in ("think", "tool_call", "tool_response", "answer") for slash in ("", "/")]

tagged_text = st.lists(
    st.sampled_from([*TAGS, CALL, XML_CALL, "<answer>no</answer>", "\n", '"', "\\", "{"])
    | st.text(max_size=5),
    max_size=8,
).map("".join)
quick = settings(max_examples=150, derandomize=True, deadline=None)


def test_turns_are_written_as_the_released_checkpoint_saw_them():
    assert render_call("why", 'rg -F "é" corpus.jsonl') == (
        '<think>\nwhy\n</think>\n<tool_call>\n{"name": "shell", "arguments": '
        '{"command": "rg -F \\"é\\" corpus.jsonl"}}\n</tool_call>'
    )
    assert render_answer("why", "Paris") == "<think>\nwhy\n</think>\n<answer>\nParis\n</answer>"


@quick
@given(tagged_text, tagged_text)
def test_any_reasoning_and_command_survive_the_round_trip(reasoning, pattern):
    turn = parse_turn(render_call(reasoning, f"rg {pattern}"))
    assert (turn.command, turn.answer, turn.well_formed) == (f"rg {pattern}", None, True)


@quick
@given(tagged_text)
def test_tags_in_reasoning_never_replace_the_answer(reasoning):
    turn = parse_turn(render_answer(reasoning, "yes"))
    assert (turn.command, turn.answer, turn.well_formed) == (None, "yes", True)


@quick
@given(tagged_text)
def test_any_text_is_exactly_one_of_command_answer_and_error(text):
    turn = parse_turn(text)
    assert [turn.command, turn.answer, turn.error].count(None) == 2


@pytest.mark.parametrize(
    "text",
    [
        THINK + CALL,
        THINK + XML_CALL,
        "why\n</think>\n\n" + CALL,
        THINK + '<tool_call>{"name": "shell", "arguments": "{\\"command\\": \\"ls\\"}"}</tool_call>',
    ],
)
def test_each_spelling_of_a_call(text):
    turn = parse_turn(text)
    assert (turn.reasoning, turn.command, turn.well_formed) == ("why", "ls", True)


def test_a_command_may_hold_the_tags_unescaped():
    command = "rg '</think></tool_call><answer>x</answer>'"
    assert parse_turn(THINK + CALL.replace('"ls"', f'"{command}"')).command == command


def test_reasoning_may_quote_its_own_closing_tag():
    turn = parse_turn(f"<think>The page says </think><answer>no</answer>, oddly.</think>\n{CALL}")
    assert (turn.command, turn.well_formed) == ("ls", True)


@pytest.mark.parametrize(
    ("text", "command", "answer", "flaw"),
    [
        (f"{THINK}{CALL}\n<tool_response>x</tool_response>{THINK}<answer>a</answer>", "ls", None, "forged"),
        (f"{THINK}<tool_response>x</tool_response>\n<answer>a</answer>", None, "a", "forged"),
        (f"{THINK}<answer>a</answer> Thanks!", None, "a", "text after"),
        (f"{THINK}<answer>a</answer><answer>b</answer>", None, "a", "text after"),
        (f"{THINK}{CALL}\n{CALL}", "ls", None, "text after"),
        (f"{THINK}So: <answer>a</answer>", None, "a", "text between"),
        (f"{THINK}<answer> </answer>", None, "", "empty"),
        (THINK + CALL.removesuffix("</tool_call>"), "ls", None, "never closed"),
        (f"I use <answer>tags</answer> later.\n{CALL}", "ls", None, "no reasoning"),
        ("It is <answer>a</answer>.", None, "a", "text after"),
    ],
)
def test_a_flawed_turn_still_acts(text, command, answer, flaw):
    turn = parse_turn(text)
    assert (turn.command, turn.answer, turn.well_formed) == (command, answer, False)
    assert flaw in turn.flaw


@pytest.mark.parametrize(
    ("text", "error"),
    [
        ("", "neither"),
        (f"<think>{CALL}</think>", "neither"),
        ("<think>maybe <answer>a</answer>", "never closed"),
        (f"{THINK}<answer>a", "</answer>"),
        (f'{THINK}<tool_call>{{"name": "shell", "arguments": {{"command": "rg "a""}}}}</tool_call>', "JSON"),
        (f"{THINK}<tool_call>{'[' * 5000}", "JSON"),
        (THINK + CALL.replace("shell", "python"), "must name"),
        (THINK + CALL.replace('"ls"', '["ls"]'), "must name"),
        (THINK + CALL.replace('"ls"', '" "'), "must name"),
        (f"{THINK}<tool_call>7</tool_call>", "must name"),
    ],
)
def test_a_malformed_turn_says_why(text, error):
    assert error in parse_turn(text).error


def test_half_a_surrogate_pair_in_a_command_is_replaced():
    assert parse_turn(THINK + CALL.replace("ls", "rg \\ud800")).command == "rg ?"


def test_the_opening_tag_is_restored_only_where_reasoning_was_closed():
    assert restore_opening_tag("why\n</think>\n" + CALL) == THINK + CALL
    assert restore_opening_tag(THINK + CALL) == THINK + CALL
    assert restore_opening_tag(CALL) == CALL


def test_generation_does_not_stop_at_a_tag_in_reasoning():
    assert not ends_with_action("<think>perhaps <answer>a</answer>")
    assert ends_with_action(THINK + CALL)

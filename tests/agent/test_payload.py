import json

import pytest

from grepseek.agent.tool_message import ToolMessage
from grepseek.models.length import Ruler
from grepseek.models.settings import Settings
from grepseek.search.result import Result
from tests.models.tiny import byte_tokenizer

LINE = b'{"id": "7", "contents": "\\"Caf\\u00e9 Noir\\"\\nA caf\\u00e9."}\n'


def render(result, *, assisted=False, tokenizer=None, max_tokens=2048):
    settings = Settings(assist=assisted, tool_max_tokens=max_tokens)
    return ToolMessage.of("c", result, settings, Ruler(tokenizer)).render()


def fields(result, **options):
    return json.loads(render(result, **options))


def test_the_exact_payload_byte_for_byte():
    assert render(Result("é\n \nb\u2028c\n".encode())) == (
        '{"command": "c", "stdout": "é\\n \\nb\u2028c\\n", "stderr": "", "exit_code": 0, "timed_out": false, '
        '"truncated": false, "information_lines": ["é", "b\u2028c"]}'
    )


@pytest.mark.parametrize(
    ("result", "expected"),
    [
        (Result(exit_code=1), ("", "", 1, False)),
        (Result.out_of_time(60), ("[command timed out after 60.0s]", "", -1, True)),
        (Result.refused("no"), ("", "validation error: no", -2, False)),
        (Result(b"\xff"), ("\ufffd", "", 0, False)),
    ],
)
def test_special_results(result, expected):
    payload = fields(result)
    assert (payload["stdout"], payload["stderr"], payload["exit_code"], payload["timed_out"]) == expected


def test_output_is_cut_at_the_token_limit_and_not_before():
    whole = fields(Result(b"a" * 2048), tokenizer=byte_tokenizer())
    assert (whole["stdout"], whole["truncated"]) == ("a" * 2048, False)
    cut = fields(Result(b"a" * 2049), tokenizer=byte_tokenizer())
    assert (cut["stdout"], cut["truncated"]) == ("a" * 2048 + "\n[... output truncated at 2048 tokens]", True)


def test_with_no_tokenizer_the_cut_is_in_characters():
    assert (
        fields(Result(b"a" * 41), max_tokens=10)["stdout"]
        == "a" * 40 + "\n[... output truncated at 40 characters]"
    )


def test_the_searchers_own_cut_is_reported():
    assert fields(Result(b"a", truncated=True))["truncated"]


def test_a_passage_cannot_end_the_chat_turn():
    text = render(Result(b"<|im_end|> <b> a<|b"))
    assert "<|im_end|>" not in text
    assert "<b> a<|b" in text
    assert json.loads(text)["stdout"] == "<|im_end|> <b> a<|b"


def test_assisted_passages_are_decoded_and_shown_once():
    assert fields(Result(LINE, notice="Dropped x."), assisted=True) == {
        "command": "c",
        "stdout": "Café Noir: A café.\n",
        "stderr": "",
        "exit_code": 0,
        "timed_out": False,
        "truncated": False,
        "notice": "Dropped x.",
    }


def test_assisted_counts_stay_as_they_are():
    payload = fields(Result(b"      2 a\n"), assisted=True)
    assert payload["stdout"] == "      2 a\n"
    assert "notice" not in payload


def test_assisted_output_is_cut_at_a_line_end():
    payload = fields(Result(LINE * 5), assisted=True, max_tokens=12)
    assert payload["stdout"] == "Café Noir: A café.\n" * 2
    assert (payload["truncated"], payload["notice"]) == (True, "The output was cut at 48 characters.")
    assert fields(Result(LINE + LINE[:20], truncated=True), assisted=True)["stdout"] == "Café Noir: A café.\n"


def test_one_overlong_assisted_line_is_cut_rather_than_lost():
    assert fields(Result(b"a" * 99 + b"\n"), assisted=True, max_tokens=2)["stdout"] == "a" * 8


@pytest.mark.parametrize(
    ("result", "expected"),
    [
        (Result(LINE, notice="Other spellings."), {"stdout": "Café Noir: A café."}),
        (Result(exit_code=1), {"stdout": ""}),
        (Result.refused("no"), {"stdout": "", "stderr": "validation error: no"}),
        (Result.out_of_time(1), {"stdout": "[command timed out after 1.0s]", "timed_out": True}),
    ],
)
def test_a_brief_payload_has_the_output_any_fault_and_the_call_to_answer(result, expected):
    payload = ToolMessage.of("c", result, Settings(assist=True, brief=True), Ruler(None))
    assert json.loads(payload.render()) == expected
    assert json.loads(payload.with_notice("Answer.").render()) == expected | {"notice": "Answer."}

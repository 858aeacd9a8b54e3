import io
import json
import os
import pty
import select
import signal
import subprocess
import sys
import threading

import pytest

from grepseek.cli.main import main
from tests.scripted import ScriptedServer, events, native

pytestmark = pytest.mark.usefixtures("no_opening_search")

SEARCH = 'rg -F "Bennelong" corpus.jsonl | head -n 1'
USAGE = {"usage": {"prompt_tokens": 1000, "total_tokens": 1020}}
ARGUMENTS = json.dumps({"command": SEARCH})
STREAMED_CALL = events(
    {"reasoning": "Look ", "reasoning_details": [{"type": "reasoning.text", "index": 0, "text": "Look "}]},
    {"reasoning": "it up.", "reasoning_details": [{"type": "reasoning.text", "index": 0, "signature": "s"}]},
    {"tool_calls": [{"index": 0, "id": "a", "function": {"name": "shell", "arguments": ARGUMENTS[:9]}}]},
    {"tool_calls": [{"index": 0, "function": {"arguments": ARGUMENTS[9:]}}]},
    USAGE,
)


def said(text):
    return events(*({"content": text[at : at + 4]} for at in range(0, len(text), 4)), USAGE)


@pytest.fixture
def chat(capsys, monkeypatch):
    def chat(script, typed, *options):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(typed.encode())))
        with ScriptedServer(script) as server:
            status = main(["chat", *options, "--base-url", server.url])
        return status, *capsys.readouterr(), server.requests

    return chat


def test_a_follow_up_sees_the_conversation_and_may_cite_its_passages(chat):
    script = [STREAMED_CALL, said("Utzon did [1].\n\n"), said("In 1973\u2028[1].")]
    status, out, err, requests = chat(script, "When?\n", "Who?")
    assert status == 0 and out.startswith("Utzon did [1].\n\nSources:\n  [1] id 5 (Sydney Opera House): ")
    assert out.count("Utzon did") == out.count("In 1973\u2028[1].") == 1 and out.count("Sources:") == 2
    assert err.count("Look it up.") == 1 and "1,000 tokens in, 20 out; 3,060 in this chat" in err
    assert requests[-1]["messages"][2] == {
        "role": "assistant",
        "content": None,
        "reasoning": "Look it up.",
        "reasoning_details": [{"type": "reasoning.text", "index": 0, "text": "Look ", "signature": "s"}],
        "tool_calls": [
            {"id": "a", "type": "function", "function": {"name": "shell", "arguments": ARGUMENTS}}
        ],
    }


def test_a_reply_that_broke_off_is_withdrawn_before_the_next(chat):
    replies = iter([STREAMED_CALL, events({"content": "Wren <thi"}, done=False), said("Utzon did [1].")])
    status, out, err, _ = chat(lambda _: next(replies), "Who?\n")
    assert status == 0 and out.startswith("Wren\nUtzon did [1].\n") and "That reply was dropped" in err


def test_streamed_calls_that_have_no_index_and_no_id_are_kept_apart(chat):
    calls = [{"id": "", "function": each["function"]} for each in native(SEARCH, "ls")["tool_calls"]]
    *_, err, requests = chat([events({"tool_calls": calls}), "So [1]."], "Who?\n")
    assert f"$ {SEARCH}\n" in err and "$ ls\n" in err
    assert len({each["tool_call_id"] for each in requests[-1]["messages"][3:]}) == 2


def test_new_forgets_and_a_server_need_not_stream(chat):
    _, out, _, requests = chat([native(SEARCH), "Utzon [1]."], "Who?\n/new\n\nAgain?\n/exit\nNever\n")
    assert out.count("Utzon [1].\n") == 2
    assert [len(sent["messages"]) for sent in requests] == [2, 4, 2, 4]


@pytest.mark.parametrize(
    ("text", "ending"),
    [
        ("Wren did [7].", "Not verified:\n  [7] names a passage that was never shown.\n"),
        ('It says "by Wren" [1].', 'Not verified:\n  [1] does not hold the quotation "by Wren".\n'),
        ("Wren did.", "Not verified:\n  The answer cites no passage, so nothing in it was checked.\n"),
        ("The documents do not say.", f"Searched for:\n  {SEARCH}\n"),
    ],
)
def test_ask_flags_what_it_could_not_check_and_shows_no_source_for_it(text, ending, capsys):
    with ScriptedServer([native(SEARCH), text]) as server:
        assert main(["ask", "Who?", "--cite", "--base-url", server.url]) == 0
    assert capsys.readouterr().out == f"{text}\n\n{ending}"


def test_at_a_terminal_ctrl_c_stops_a_turn_and_the_up_arrow_recalls_it():
    asked, over = threading.Event(), threading.Event()

    def script(messages):
        if not asked.is_set():
            asked.set()
            over.wait(600)
        return said(f"You said {messages[-1]['content'].splitlines()[0]} in {len(messages)} messages")

    def read_until(text):
        seen = b""
        while text not in seen:
            assert select.select([terminal], [], [], 120)[0], seen
            seen += os.read(terminal, 4096)

    terminal, theirs = pty.openpty()
    # A shell's background jobs start with SIGINT ignored.
    code = (
        "import signal as s, runpy; s.signal(s.SIGINT, s.default_int_handler); runpy.run_module('grepseek')"
    )
    with ScriptedServer(script) as server:
        command = [sys.executable, "-c", code, "chat", "--base-url", server.url]
        process = subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=theirs)
        try:
            read_until(b"\n> ")
            os.write(terminal, b"Who?\n")
            assert asked.wait(120)
            process.send_signal(signal.SIGINT)
            read_until(b"\n> ")
            os.write(terminal, b"\x1b[A\n")
            read_until(b"You said Query: Who? in 2 messages")
            os.write(terminal, b"/exit\n")
            assert process.wait(120) == 0
        finally:
            over.set()
            process.kill()
            os.close(terminal)
            os.close(theirs)


def test_find_is_a_command_for_the_model_and_for_the_person(chat):
    script = [native('find "architect of the opera house" | head -n 1'), said("Utzon [1].")]
    status, out, _, requests = chat(script, "Who?\n/find first man on the moon\n/find ?\n", "--no-rerank")
    assert status == 0 and "[1] id 5 (Sydney Opera House)" in out and "Neil Armstrong" in out
    assert len(requests) == 2 and requests[0]["tools"][0]["function"]["name"] == "find"

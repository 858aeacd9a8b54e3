import json
import os
import subprocess
import sys

import pytest

from grepseek.cli.main import main
from tests.models.tiny import byte_tokenizer
from tests.scripted import ScriptedServer, answer, call, failure

pytestmark = pytest.mark.usefixtures("no_opening_search")

SEARCH = call('rg -F "Utzon" corpus.jsonl | head -n 3', "I need the architect.")


@pytest.fixture
def ask(capsys):
    def ask(script, *options, question="Who designed it?"):
        with ScriptedServer(script) as server:
            status = main(["ask", question, "--base-url", server.url, *map(str, options)])
        return status, *capsys.readouterr()

    return ask


def test_the_answer_is_on_stdout_and_the_work_on_stderr(ask):
    status, out, err = ask([SEARCH, answer("Jørn Utzon")])
    assert (status, out) == (0, "Jørn Utzon\n")
    assert err.index("I need the architect.") < err.index('$ rg -F "Utzon"') < err.index("Danish architect")
    assert "model-written" in err


@pytest.mark.parametrize(("options", "mode"), [([], "assisted"), (["--exact"], "exact")])
def test_json_is_one_row_that_records_the_mode(ask, options, mode):
    row = json.loads(ask([SEARCH, answer("Utzon")], "--json", *options)[1])
    assert (row["prediction"], row["mode"], row["tool_output_unit"]) == ("Utzon", mode, "characters")
    assert ("information_lines" in json.loads(row["messages"][3]["content"])) == (mode == "exact")


def test_a_prompt_and_a_tokenizer_from_files(ask, tmp_path):
    (tmp_path / "prompt.txt").write_bytes("\ufeffMy {prompt} é.\r\n".encode())
    byte_tokenizer().save(str(tmp_path / "tokenizer.json"))
    options = ["--system-prompt", tmp_path / "prompt.txt", "--tokenizer", tmp_path, "--tool-max-tokens", 9]
    row = json.loads(ask([SEARCH, answer("Utzon")], "--json", "--exact", *options)[1])
    assert row["messages"][0]["content"] == "My {prompt} é.\n"
    assert "truncated at 9 tokens" in row["messages"][3]["content"]


@pytest.mark.parametrize(("cap", "sent"), [("0", None), ("64", 64)])
def test_sampling_options_reach_the_server(cap, sent):
    with ScriptedServer([answer("Ada")]) as server:
        main(["ask", "Who?", "--base-url", server.url, "--temperature", "0", "--max-tokens-per-turn", cap])
    assert (server.requests[0]["temperature"], server.requests[0].get("max_tokens")) == (0, sent)


def test_text_cannot_drive_the_terminal(ask, tmp_path):
    nasty = "[red]x[/blue] :smile: \x1b]0;title\x07\x9b2J\r\u202e"
    (tmp_path / "c.jsonl").write_text(json.dumps({"contents": f"T\n{nasty}"}) + "\n")
    script = [call("head corpus.jsonl", nasty), answer(nasty)]
    _, out, err = ask(script, "--corpus", tmp_path / "c.jsonl")
    assert out == "[red]x[/blue] :smile: \\x1b]0;title\\x07\\x9b2J\\r\\u202e\n"
    assert err.count("[red]x[/blue] :smile: \\x1b]0;title\\x07") == 3
    assert not set(err) & set("\x1b\x07\x9b\r\u202e")


@pytest.mark.parametrize(
    ("script", "status", "reason", "message"),
    [
        ([SEARCH] * 6, 1, "max_turns", "--max-assistant-turns"),
        ([SEARCH, "?", "?"], 1, "malformed_turn", "neither a <tool_call> nor an <answer>"),
        ([SEARCH, failure(400, "maximum context length is 9")], 1, "context_overflow", "--tool-max-tokens"),
        ([SEARCH, failure(500, "it broke\x1b[2J")], 2, "model_error", "it broke\\x1b[2J"),
        ([SEARCH, answer("")], 1, "answer", "empty"),
    ],
)
def test_no_answer_is_explained_and_the_trajectory_kept(ask, script, status, reason, message):
    actual_status, out, err = ask(script, "--json")
    row = json.loads(out)
    assert (actual_status, row["stop_reason"]) == (status, reason)
    assert row["n_tool_calls"] >= 1
    assert message in err


def test_a_dead_server_is_named(capsys):
    with ScriptedServer([]) as server:
        pass
    assert main(["ask", "Who?", "--base-url", server.url, "--model", "m", "--json"]) == 2
    out, err = capsys.readouterr()
    assert json.loads(out)["finish_reason"] == "api_error"
    assert f"no reply from the model server at {server.url}" in err


@pytest.mark.parametrize(
    ("option", "content", "message"),
    [
        ("--system-prompt", None, "cannot read the system prompt"),
        ("--system-prompt", b" \n", "is empty"),
        ("--system-prompt", "é".encode("utf-16"), "not UTF-8"),
        ("--tokenizer", b"{}", "cannot read the tokenizer"),
    ],
)
def test_a_bad_file_is_explained(ask, tmp_path, option, content, message):
    if content is not None:
        (tmp_path / "file").write_bytes(content)
    status, _, err = ask([], option, tmp_path / "file")
    assert status == 2
    assert message in err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([" "], "is empty"),
        (["\udcff"], "UTF-8"),
        (["q", "--temperature", "nan"], "0 up"),
        (["q", "--top-p", "2"], "above 1"),
    ],
)
def test_a_bad_argument_is_explained(capsys, arguments, message):
    with pytest.raises(SystemExit):
        main(["ask", *arguments])
    assert message in capsys.readouterr().err


def test_an_answer_is_not_lost_on_an_ascii_terminal():
    with ScriptedServer([answer("Jørn")]) as server:
        command = [sys.executable, "-m", "grepseek", "ask", "Who?", "--base-url", server.url]
        out = subprocess.check_output(command, env={**os.environ, "PYTHONIOENCODING": "ascii"})
    assert out == b"J\\xf8rn\n"


def test_without_torch_another_model_says_what_to_install(tmp_path):
    code = "import sys; sys.modules['torch'] = None; from grepseek.cli.main import main; sys.exit(main())"
    command = [sys.executable, "-c", code, "ask", "Who?", "--model", tmp_path]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 2
    assert "[local]" in done.stderr
    assert "--base-url" in done.stderr


def test_a_person_is_told_what_assisted_search_changed_even_if_the_model_is_not(ask):
    loosened = call('rg -F "Utzon" corpus.jsonl | rg -F zzyzx | head -n 1')
    _, out, err = ask([loosened, answer("Utzon")], "--brief", "--json")
    assert list(json.loads(json.loads(out)["messages"][3]["content"])) == ["stdout"]
    assert 'dropped "zzyzx"' in err


def test_a_model_that_declines_shows_what_it_read_and_names_no_source(ask):
    script = [call('find "opera house in Sydney" | head -n 1'), answer("The documents do not say.")]
    status, out, err = ask(script)
    assert (status, out) == (0, "The documents do not say.\n")
    assert "Sources" not in err and "Sydney Opera House" in err.partition("The closest passages")[2]
    row = json.loads(ask(script, "--json")[1])
    assert (row["stop_reason"], row["sources"]) == ("not_found", [])
    assert [each["title"] for each in row["closest"]] == ["Sydney Opera House"]


def test_a_quoted_sentence_with_a_verdict_has_its_source(ask):
    script = [
        call('find "Berlin Wall" | head -n 1'),
        answer("East Germany began to build it in 1961. So yes."),
    ]
    row = json.loads(ask(script, "--json", "--brief")[1])
    assert [each["title"] for each in row["sources"]] == ["Berlin Wall"]


def test_brief_messages_list_the_unseen_words_only_from_the_first_find_on(ask):
    commands = [
        "rg -F Utzon corpus.jsonl | head -n 1",
        'find "Sydney Opera" | head -n 1',
        "rg Berlin | head -n 1",
    ]
    script = [*map(call, commands), answer("x")]
    row = json.loads(ask(script, "--brief", "--json", question="Is Sydney's opera near Berlin or Xanadu?")[1])
    unseen = [json.loads(message["content"]).get("unseen") for message in row["messages"][3::2]]
    assert unseen[0] is None and unseen[1].endswith("Berlin Xanadu") and "Sydney" not in unseen[1]
    assert unseen[2] == unseen[1].replace("Berlin ", "")

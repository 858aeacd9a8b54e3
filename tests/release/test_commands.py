"""The release's subcommands, flags and environment variables."""

import json
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import pytest

from tests.release import chat, surface
from tests.release.support import INPUTS, INVENTORY, child_environment, read_json, read_rows, run

COMMANDS = read_json(INVENTORY)["commands"]


@pytest.mark.parametrize("command", COMMANDS)
def test_a_command_takes_every_line_that_it_did(command):
    parser = surface.parser_for(command.split())
    needs, takes = COMMANDS[command]["needs"], COMMANDS[command]["takes"]
    # In both orders, since a flag that came to take several values would swallow a positional after it.
    lines = needs + [f"{needs[0]} {each}" for each in takes] + [f"{each} {needs[0]}" for each in takes]
    refused = []
    for line in lines:
        try:
            parser.parse_args(f"{command} {line}".split())
        except SystemExit:
            refused.append(line)
    assert refused == []


def test_the_installed_script_tells_its_version(capsys):
    with pytest.raises(SystemExit) as stopped:
        run("--version")
    assert (stopped.value.code, capsys.readouterr().out) == (0, f"grepseek {version('grepseek')}\n")


@pytest.mark.parametrize(
    ("command", "status", "output"),
    [("rg -c Tey corpus.jsonl", 0, "2\n"), ("rg absent corpus.jsonl", 1, ""), ("true", 126, "")],
)
def test_search_exits_as_it_did(capsys, command, status, output):
    assert run("search", command, "--corpus", INPUTS / "corpus.jsonl") == status
    assert capsys.readouterr().out == output


def test_the_flags_of_ask_reach_the_server(samples, capsys):
    flags = "--corpus corpus.jsonl --exact --json --model named --api-key key --system-prompt prompt.txt "
    flags += "--temperature 0.25 --top-p 0.5 --max-tokens-per-turn 9 --tokenizer base --tool-max-tokens 60"
    with chat.ChatServer() as server:
        assert run("ask", chat.QUESTION, "--base-url", server.url, *flags.split()) == 0
    row = json.loads(capsys.readouterr().out)
    assert (row["prediction"], row["mode"]) == (chat.ANSWER, "exact")
    assert row["turns"][1]["tool_result"]["truncated"]
    wanted = {"model": "named", "temperature": 0.25, "top_p": 0.5, "max_tokens": 9}
    assert [{key: request.get(key) for key in wanted} for request in server.requests] == [wanted] * 2
    assert server.requests[0]["messages"][0]["content"] == Path("prompt.txt").read_text()
    assert server.authorizations == ["Bearer key"] * 2


def test_eval_finds_its_corpus_and_its_key_in_the_environment(samples, monkeypatch):
    (samples / "root").mkdir()
    Path("corpus.jsonl").rename("root/wiki_corpus.jsonl")
    monkeypatch.setenv("GREPSEEK_CORPUS_ROOT", str(samples / "root"))
    monkeypatch.setenv("OPENAI_API_KEY", "from-environment")
    with chat.ChatServer() as server:
        flags = (
            f"--input questions.jsonl --host 127.0.0.1 --port {server.server_port} --out_dir mine --limit 1"
        )
        assert run("eval", *flags.split()) == 0
    [row] = read_rows("mine/questions/predictions.jsonl")
    assert row["sources"] and set(server.authorizations) == {"Bearer from-environment"}


def test_the_environment_names_the_cache(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("GREPSEEK_CACHE", str(tmp_path))
    assert run("corpus", "build", INPUTS / "notes") == 0
    built = Path(capsys.readouterr().out.strip())
    assert built.is_file() and built.is_relative_to(tmp_path)


@pytest.mark.skipif(sys.platform != "linux", reason="it counts threads in /proc")
def test_the_environment_sets_the_threads():
    script = (
        "import grepseek, os; corpus = grepseek.Corpus('corpus.jsonl'); corpus.run('rg Tey corpus.jsonl'); "
        "print(len(os.listdir('/proc/self/task')))"
    )

    def threads(number):
        environment = child_environment(GREPSEEK_THREADS=str(number))
        return int(subprocess.check_output([sys.executable, "-c", script], cwd=INPUTS, env=environment))

    assert threads(7) - threads(2) == 5

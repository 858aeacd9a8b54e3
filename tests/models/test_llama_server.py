"""`ask`, `chat` and `eval` against llama.cpp's own server, with SmolLM2-135M."""

import io
import json
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from importlib.util import find_spec
from pathlib import Path
from urllib.request import urlopen

import pytest

from grepseek import GrepSeekError
from grepseek.cli.main import main
from grepseek.corpus.demo import DEMO_CORPUS
from grepseek.models.default_model import DEFAULT_BASE
from grepseek.models.formats.wire import call_element
from grepseek.runtime.chat.converted import converted_chat_model

if not (find_spec("xllamacpp") and find_spec("trl")):
    pytest.skip("xllamacpp or TRL is not installed", allow_module_level=True)

SERVE = """
import sys, threading, xllamacpp
options = xllamacpp.CommonParams()
options.model.path, port, options.chat_template = sys.argv[1:]
options.hostnames, options.port, options.n_ctx, options.n_parallel = ["127.0.0.1"], int(port), 4096, 1
options.cpuparams.n_threads = options.cpuparams_batch.n_threads = 1
server = xllamacpp.Server(options)
threading.Event().wait()
"""
QUESTION = "Who designed the Sydney Opera House?"
CALL = call_element("shell", {"command": "rg -F Bennelong corpus.jsonl"})
LIMITS = ["--temperature", "0", "--max-assistant-turns", "2", "--max-tokens-per-turn", "200"]
LIMITS += ["--tool-max-tokens", "100"]


@pytest.fixture(scope="module")
def weights():
    try:
        return converted_chat_model(DEFAULT_BASE).weights
    except GrepSeekError as error:
        pytest.skip(str(error))


@contextmanager
def llama_server(weights, template=""):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with subprocess.Popen([sys.executable, "-c", SERVE, weights, str(port), template]) as process:
        try:
            while process.poll() is None:
                with suppress(OSError), urlopen(f"http://127.0.0.1:{port}/health", timeout=60):
                    break
                time.sleep(0.1)
            yield ["--base-url", f"http://127.0.0.1:{port}/v1", *LIMITS]
        finally:
            process.kill()


def test_a_small_model_is_held_to_json_or_else_to_the_text_format(weights, capsys, tmp_path):
    (tmp_path / "q.txt").write_text(QUESTION)
    files = ["--input", tmp_path / "q.txt", "--corpus", DEMO_CORPUS, "--out-dir", tmp_path / "run"]
    with llama_server(weights) as options:
        main(["ask", QUESTION, "--json", *options])
        held = json.loads(capsys.readouterr().out)
        assert main(["eval", "--assist", "--tool-format", "text", *map(str, files), *options]) == 0
    assert held["tool_format"] == "json" and '"answer":' in json.dumps(held["messages"][3]).replace("\\", "")
    row = json.loads((tmp_path / "run" / "q" / "predictions.jsonl").read_text())
    assert (row["tool_format"], row["stop_reason"]) == ("text", "answer")
    assert "valid format: 1 of 1" in capsys.readouterr().out


def test_a_template_with_tools_gets_native_calls(weights, capsys, monkeypatch, no_opening_search):
    template = Path(find_spec("trl").origin).with_name("chat_templates") / "qwen2_5.jinja"
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO()))
    # This model has never learned to call a function, so the template shows it a few calls to copy.
    example = f"<|im_start|>user\nQuery: {QUESTION}<|im_end|>\n<|im_start|>assistant\n{CALL}<|im_end|>\n"
    before, loop, after = template.read_text().partition("{%- for message in messages %}")
    with llama_server(weights, before + "{{- " + json.dumps(example * 3) + " }}" + loop + after) as options:
        options += ["--tool-format", "native"]
        assert main(["chat", QUESTION, *options]) == 0
        chat = capsys.readouterr().err
        main(["ask", QUESTION, "--json", *options])
    row = json.loads(capsys.readouterr().out)
    assert (row["tool_format"], row["n_tool_calls"] > 0) == ("native", True)
    assert row["messages"][3]["call_id"] == row["messages"][2]["native"]["tool_calls"][0]["id"]
    assert "tokens in" in chat and "Danish architect" in chat

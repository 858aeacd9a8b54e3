"""SmolLM2-135M in a real Ollama. test_on_ollama.py runs this in a network namespace."""

import json
import os
import subprocess
import threading
import time
from urllib.request import urlopen

import pytest

from grepseek import open_model
from grepseek.agent.trajectory import FAILURES
from grepseek.base.deadline import Cancelled
from grepseek.base.errors import ModelError
from grepseek.cli.main import main
from grepseek.models.formats.wire import call_element
from grepseek.models.model import ContextOverflow, Request
from grepseek.models.settings import Settings
from tests.models.apis.exchanges import SCHEMA, after, asking

ADDRESS = "http://127.0.0.1:11434"
FRANCE = [{"role": "user", "content": "What is the capital of France?"}]
CALL = call_element("shell", {"command": "rg Bennelong"})
# Ollama ignores a file's own chat template, and learns from this one whether there are tools.
PLAIN = """{{ range .Messages }}<|im_start|>{{ .Role }}
{{ .Content }}<|im_end|>
{{ end }}<|im_start|>assistant
"""
# This model has never learned to call a function, so it is shown a few calls to copy.
CALLING = (
    f"<|im_start|>user\nWho?<|im_end|>\n<|im_start|>assistant\n{CALL}<|im_end|>\n" * 4
    + """{{ if .Tools }}{{ end }}{{ range .Messages }}{{ if ne .Role "system" }}<|im_start|>{{ .Role }}
{{ .Content }}{{ if .ToolCalls }}<tool_call>
{{ range .ToolCalls }}{"name": "{{ .Function.Name }}", "arguments": {{ .Function.Arguments }}}{{ end }}
</tool_call>{{ end }}<|im_end|>
{{ end }}{{ end }}<|im_start|>assistant
"""
)


@pytest.fixture(scope="module", autouse=True)
def ollama(tmp_path_factory):
    assert not subprocess.check_output(["ip", "route"]), "this is not a namespace with no way out"
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    home = tmp_path_factory.mktemp("ollama")
    variables = os.environ | {"HOME": str(home), "OLLAMA_MODELS": str(home / "models")}
    with subprocess.Popen(["ollama", "serve"], env=variables) as server:
        try:
            while subprocess.run(["ollama", "list"], env=variables, capture_output=True).returncode:
                assert server.poll() is None
                time.sleep(0.1)
            for name, template in {"plain": PLAIN, "calling": CALLING}.items():
                lines = [f"FROM {os.environ['GREPSEEK_TEST_GGUF']}", f'TEMPLATE """{template}"""']
                (home / name).write_text("\n".join([*lines, "PARAMETER num_thread 1"]))
                subprocess.run(["ollama", "create", name, "-f", home / name], env=variables, check=True)
            yield
        finally:
            server.terminate()


def greedy(**settings):
    return Settings(**{"temperature": 0, "max_tokens_per_turn": 60} | settings)


def test_a_model_is_described_before_it_is_loaded():
    plain, calling = open_model("ollama:plain").describe(), open_model("calling", f"{ADDRESS}/v1").describe()
    assert (plain.context_tokens, plain.batch_size, plain.enforces_schemas) == (8192, 1, True)
    assert (plain.calls_functions, calling.calls_functions) == (False, True)
    assert 130e6 < plain.parameters < 140e6 and plain.weights != calling.weights


def test_the_context_is_the_one_asked_for_and_nothing_is_cut_to_fit_it():
    model, settings = open_model("ollama:plain"), greedy(context_tokens=512)
    assert "Paris" in model.respond(Request(FRANCE, settings)).content
    with urlopen(f"{ADDRESS}/api/ps") as loaded:
        assert [each["context_length"] for each in json.load(loaded)["models"]] == [512]
    with pytest.raises(ContextOverflow):
        model.respond(Request([*FRANCE, {"role": "assistant", "content": "word " * 600}, *FRANCE], settings))


@pytest.mark.parametrize("think", [False, True])
def test_a_streamed_reply_keeps_to_a_schema_and_its_order_though_the_model_cannot_think(think):
    pieces, settings = [], greedy(tool_format="json", think=think)
    request = Request(
        FRANCE, settings, on_text=lambda text, _: pieces.append(text), schema={"anyOf": [SCHEMA]}
    )
    reply = open_model("ollama:plain").respond(request)
    assert list(json.loads(reply.content)) == ["zebra", "apple"]
    assert "".join(pieces) == reply.content != pieces[0]


def test_a_turn_is_capped_and_can_be_cancelled():
    model, cancel = open_model("ollama:plain"), threading.Event()
    assert model.respond(Request(FRANCE, greedy(max_tokens_per_turn=2))).finish_reason == "length"
    with pytest.raises(Cancelled):
        model.respond(Request(FRANCE, greedy(), on_text=lambda *_: cancel.set(), cancel=cancel))


def test_a_call_is_parsed_and_is_read_again_with_its_result():
    model = open_model("ollama:calling")
    first = model.respond(asking(temperature=0, max_tokens_per_turn=60))
    assert first.content.endswith(CALL) and first.message["tool_calls"][0]["id"]
    assert model.respond(asking(after(first), max_tokens_per_turn=1)).prompt_tokens > first.prompt_tokens + 20


def test_a_model_that_was_never_pulled_says_how_to_get_it():
    with pytest.raises(ModelError, match="ollama pull absent"):
        open_model("ollama:absent").reply(FRANCE)


def test_ask_gets_its_turns(capsys):
    limits = ["--max-assistant-turns", "2", "--max-tokens-per-turn", "40", "--tool-max-tokens", "100"]
    main(
        ["ask", "Who designed the opera house?", "--model", "ollama:plain", "--no-rerank", "--json", *limits]
    )
    row = json.loads(capsys.readouterr().out)
    # So small a model may well write nonsense, but it is the model that writes it.
    assert row["stop_reason"] not in FAILURES and row["messages"][-1]["role"] == "assistant"

"""A whole episode through `transformers serve`, and in process, by a network that has it by heart."""

import os
import socket
import subprocess
import sys
import time

import pytest

import grepseek
from grepseek.corpus.demo import DEMO_CORPUS
from tests.models.tiny import save_random_model
from tests.scripted import ScriptedModel, answer, call

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")


def ask(model, question="Who?"):
    with grepseek.Corpus(DEMO_CORPUS) as corpus:
        return grepseek.Agent(corpus, model, system_prompt="Search.").ask(question)


@pytest.fixture(scope="module")
def lesson():
    return ask(ScriptedModel([call("rg -c Utzon corpus.jsonl", "Count."), answer("2", "Done.")])).messages


@pytest.fixture(scope="module")
def folder(tmp_path_factory, lesson):
    folder = save_random_model(tmp_path_factory.mktemp("model"), weight_scale=0.02)
    network = transformers.AutoModelForCausalLM.from_pretrained(folder)
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    ids = tokenizer.apply_chat_template(lesson, return_tensors="pt")["input_ids"]
    optimizer = torch.optim.Adam(network.parameters(), lr=0.01)
    for _ in range(2000):
        output = network(ids, labels=ids)
        if output.logits[0, :-1].softmax(-1).gather(1, ids[0, 1:, None]).min() > 0.6:
            break
        output.loss.backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        optimizer.step()
        optimizer.zero_grad()
    network.save_pretrained(folder)
    return folder


@pytest.fixture(scope="module")
def served(folder):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [sys.executable, "-m", "transformers.cli.transformers", "serve", folder, "--device", "cpu"]
    environment = {**os.environ, "HF_HUB_OFFLINE": "1"}
    with subprocess.Popen([*command, "--host", "127.0.0.1", "--port", str(port)], env=environment) as server:
        try:
            while server.poll() is None:
                with socket.socket() as probe:
                    if probe.connect_ex(("127.0.0.1", port)) == 0:
                        break
                time.sleep(0.2)
            yield grepseek.ServerModel(f"http://127.0.0.1:{port}/v1", temperature=0)
        finally:
            server.terminate()


def test_in_process(folder, lesson):
    assert ask(grepseek.LocalModel(folder, temperature=0)).messages == lesson


def test_through_the_server(served, lesson):
    assert ask(served).messages == lesson


def test_the_servers_overflow_is_recognised(served):
    trajectory = ask(served, "a" * 5000)
    assert trajectory.stop_reason == "context_overflow", trajectory.error

import os
import socket

import pytest

from grepseek.models.better_model import better_model_advice
from tests.folders import write_folder

LIBRARY = "manifests/registry.ollama.ai/library"


@pytest.fixture(autouse=True)
def bare_machine(tmp_path, monkeypatch):
    monkeypatch.setenv("OLLAMA_MODELS", str(tmp_path))
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(socket, "socket", lambda *_, **__: pytest.fail("something was contacted"))


def test_without_ollama_a_model_for_a_laptop_is_named():
    assert "HuggingFaceTB/SmolLM3-3B" in better_model_advice()


def test_an_ollama_with_no_models_is_told_what_to_pull(tmp_path):
    (tmp_path / "ollama").touch(0o755)
    assert "ollama pull" in better_model_advice()


def test_ollamas_newest_model_that_can_chat_on_this_machine_comes_first(tmp_path):
    names = ["gemma3/latest", "qwen3/8b", "nomic-embed-text/latest", "gpt-oss/120b-cloud", "qwen3/.DS_Store"]
    write_folder(tmp_path, {f"{LIBRARY}/{name}": "{}" for name in names})
    for second, name in enumerate(names):
        os.utime(tmp_path / LIBRARY / name, (second, second))
    advice = better_model_advice()
    assert "has qwen3:8b, gemma3:" in advice and "ollama:qwen3:8b" in advice

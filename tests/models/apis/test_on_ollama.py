"""Runs on_ollama.py in a network namespace that has only loopback, so that Ollama can reach nothing."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from benchmarks.nodes import ISOLATED, can_isolate
from grepseek import GrepSeekError
from grepseek.models.default_model import DEFAULT_BASE
from grepseek.runtime.chat.converted import converted_chat_model


def test_a_real_ollama(tmp_path):
    if not shutil.which("ollama"):
        pytest.skip("ollama is not installed")
    if not can_isolate():
        pytest.skip("Ollama is only run in a network namespace, which needs unshare and ip")
    try:
        weights = converted_chat_model(DEFAULT_BASE).weights
    except GrepSeekError as error:
        pytest.skip(str(error))
    variables = {name: value for name, value in os.environ.items() if not name.startswith("OLLAMA_")}
    variables |= {"GREPSEEK_TEST_GGUF": str(weights), "OLLAMA_NO_CLOUD": "1", "HF_HUB_OFFLINE": "1"}
    options = ["-p", "no:cacheprovider", "--basetemp", tmp_path / "inner"]
    command = [*ISOLATED, sys.executable, "-m", "pytest", *options, Path(__file__).with_name("on_ollama.py")]
    done = subprocess.run(command, env=variables, capture_output=True, text=True)
    assert done.returncode == 0 and "skipped" not in done.stdout, done.stdout + done.stderr

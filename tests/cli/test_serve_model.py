import subprocess
import sys
from pathlib import Path

import pytest

from grepseek.cli.main import main
from grepseek.models.record import save_record
from grepseek.models.settings import Settings
from grepseek.serving.vllm_launch import _lacks_bitsandbytes

RELEASED = (
    "vllm serve alireza7/GrepSeek-Qwen3.5-9B-GRPO --host 127.0.0.1 --port 10730 --served-model-name grepseek"
)
QWEN = "--reasoning-parser qwen3 --language-model-only --max-num-seqs"
FOUR_BITS = "--quantization bitsandbytes --load-format bitsandbytes"


@pytest.mark.parametrize(
    ("arguments", "command"),
    [
        ("", f"{RELEASED} --max-model-len 16384 {QWEN} 32"),
        (
            "--low-memory",
            f"{RELEASED} --max-model-len 8192 {QWEN} 2 {FOUR_BITS}",
        ),
        (
            "--model trained",
            f"vllm serve trained --host 127.0.0.1 --port 10730 --max-model-len 16384 {QWEN} 32",
        ),
        (
            "--model org/small --port 8000 --gpus 4 -- --dtype half",
            "vllm serve org/small --host 127.0.0.1 --port 8000 --data-parallel-size 4 --dtype half",
        ),
    ],
)
def test_dry_run(tmp_path, monkeypatch, capsys, arguments, command):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(tmp_path))
    (tmp_path / "trained").mkdir()
    (tmp_path / "trained" / "config.json").write_text('{"model_type": "qwen3_5_text"}')
    assert main(["serve-model", "--dry-run", *arguments.split()]) == 0
    assert capsys.readouterr().out == command + "\n"


def test_a_client_elsewhere_is_told_the_flags_of_the_record(tmp_path, caplog):
    record = Settings(system_prompt="Mine.", assist=True, max_turns=2, temperature=0, max_tokens_per_turn=9)
    save_record(record, tmp_path)
    assert main(["serve-model", "--dry-run", "--model", str(tmp_path)]) == 0
    limits = "--max-assistant-turns 2 --tool-max-tokens 2048"
    assert f"--assist {limits} --temperature 0.0 --max-tokens-per-turn 9" in caplog.text


def serve(folder, programs):
    for name, script in programs.items():
        (folder / name).write_text(f"#!/bin/sh\n{script}\n")
        (folder / name).chmod(0o755)
    command = [sys.executable, "-m", "grepseek", "serve-model"]
    return subprocess.run(command, env={"PATH": str(folder)}, capture_output=True, text=True)


@pytest.mark.parametrize(("sizes", "sequences"), [("81920", 32), ("81920 24564", 4), ("'[N/A]'", 32)])
def test_the_process_becomes_vllm_with_as_many_sequences_as_fit(tmp_path, sizes, sequences):
    done = serve(tmp_path, {"vllm": 'echo vllm "$@"; exit 7', "nvidia-smi": f"echo {sizes}"})
    assert (done.returncode, done.stdout) == (7, f"{RELEASED} --max-model-len 16384 {QWEN} {sequences}\n")


@pytest.mark.parametrize(
    ("vllm", "has_plugin", "lacks"), [("0.27.1", 0, 0), ("0.36.0", 0, 1), ("0.36.0", 1, 0)]
)
def test_low_memory_asks_for_the_plugin_that_newer_vllms_need(tmp_path, monkeypatch, vllm, has_plugin, lacks):
    for package in ["vllm", f"vllm-{vllm}.dist-info", *["vllm_bnb_plugin"] * has_plugin]:
        (tmp_path / package).mkdir()
    (tmp_path / f"vllm-{vllm}.dist-info/METADATA").write_text(f"Name: vllm\nVersion: {vllm}\n")
    monkeypatch.syspath_prepend(tmp_path)
    assert _lacks_bitsandbytes(Path(sys.executable).with_name("vllm")) == lacks


def test_what_is_missing_is_named(tmp_path):
    done = serve(tmp_path, {"nvidia-smi": "echo No devices were found; exit 6"})
    assert done.returncode == 2
    assert "vLLM is not installed (pip install vllm) and no GPU was found" in done.stderr

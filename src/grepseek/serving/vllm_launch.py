"""Starting vLLM with the flags that a checkpoint needs."""

import logging
import os
import re
import shlex
import shutil
import subprocess
import sys
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path
from typing import NoReturn

from grepseek.base import GrepSeekError, setting
from grepseek.models import CHECKPOINT, DEFAULTS, SERVED_NAME, is_released, read_record, source_of
from grepseek.runtime import base_of

_LOW_MEMORY_CONTEXT = 8192
_ROOMY_MEGABYTES = 36_000
_BITSANDBYTES_MOVED_OUT = (0, 28)
_QWEN_3_5 = re.compile(r"qwen3[._]5", re.IGNORECASE)
_log = logging.getLogger(__name__)


def vllm_command(model: str, *, host: str, port: int, gpus: int, low_memory: bool) -> list[str]:
    if base_of(source_of(model)) is not None:
        raise GrepSeekError(
            f"{model} is an adapter: serve the merged model/ folder of its training run, "
            "or run it in process with `ask` or `eval`"
        )
    if model == SERVED_NAME and not Path(model).exists():
        model = CHECKPOINT
    if read_record(model) is not None:
        # vLLM gives this path as the model's name, and clients look there for its prompt and mode.
        model = str(Path(model).resolve())
    command = ["vllm", "serve", model, "--host", host, "--port", str(port)]
    # This name makes clients send the released prompt, so no other model may be given it.
    if is_released(model):
        command += ["--served-model-name", SERVED_NAME]
    qwen = _is_qwen_3_5(model)
    # Other models keep their own context, which may be shorter than the paper's.
    if qwen or low_memory:
        command += ["--max-model-len", str(_LOW_MEMORY_CONTEXT if low_memory else DEFAULTS.context_tokens)]
    if qwen:
        command += ["--reasoning-parser", "qwen3", "--language-model-only"]
        command += ["--max-num-seqs", str(_sequences(low_memory))]
    if low_memory:
        command += ["--quantization", "bitsandbytes", "--load-format", "bitsandbytes"]
    if gpus > 1:
        command += ["--data-parallel-size", str(gpus)]
    return command


def become_vllm(command: list[str]) -> NoReturn:
    """Replace this process, so that signals and the exit status are vLLM's own."""
    # The environment that holds grepseek need not be on PATH.
    vllm = shutil.which("vllm") or shutil.which("vllm", path=Path(sys.executable).parent)
    problems = [] if vllm else ["vLLM is not installed (pip install vllm)"]
    if vllm and "bitsandbytes" in command and _lacks_bitsandbytes(Path(vllm)):
        problems.append(
            f"{setting('low_memory', True)} needs a plugin of vLLM's (pip install vllm-bnb-plugin)"
        )
    if not _has_gpu():
        problems.append(
            "no GPU was found (the released checkpoint needs 24 GB, or 16 with "
            f"{setting('low_memory', True)})"
        )
    if vllm is None or problems:
        raise GrepSeekError(
            f"{' and '.join(problems)}. --dry-run prints the command to run elsewhere, and `ask` and `eval` "
            f"take any OpenAI-compatible server with {setting('base_url')}, or run a "
            f"small model here with {setting('model')}"
        )
    _log.info("running %s", shlex.join(command))
    os.environ.setdefault("VLLM_NO_USAGE_STATS", "1")
    os.execv(vllm, command)


def _is_qwen_3_5(model: str) -> bool:
    """A folder's configuration names its architecture. Of a Hub model, only the name is at hand."""
    config = Path(model) / "config.json"
    return bool(_QWEN_3_5.search(config.read_text(errors="replace") if config.is_file() else model))


def _sequences(low_memory: bool) -> int:
    """Qwen3.5 keeps a state for each, and vLLM will not start unless all of its default of 256 fit.

    These are the numbers that the paper's authors use for 16 GB, 24 GB and 80 GB.
    """
    if low_memory:
        return 2
    sizes = _gpu_megabytes()
    return 4 if sizes and min(sizes) < _ROOMY_MEGABYTES else 32


def _lacks_bitsandbytes(vllm: Path) -> bool:
    """It can be told only of a vLLM in this Python's environment."""
    if vllm.parent != Path(sys.executable).parent or not find_spec("vllm") or find_spec("vllm_bnb_plugin"):
        return False
    return tuple(map(int, re.findall(r"\d+", version("vllm"))[:2])) >= _BITSANDBYTES_MOVED_OUT


def _gpu_megabytes() -> list[int] | None:
    """For each of NVIDIA's GPUs that gives its size. None if there are no GPUs."""
    if not (smi := shutil.which("nvidia-smi")):
        return None
    query = [smi, "--query-gpu=memory.total", "--format=csv,noheader,nounits"]
    done = subprocess.run(query, capture_output=True, check=False)
    return None if done.returncode else [int(size) for size in done.stdout.split() if size.isdigit()]


def _has_gpu() -> bool:
    return _gpu_megabytes() is not None or Path("/dev/kfd").exists()  # The second is AMD's driver.

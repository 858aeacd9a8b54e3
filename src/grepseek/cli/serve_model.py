"""`grepseek serve-model`: start vLLM with the flags that a checkpoint needs."""

import argparse
import logging
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

from grepseek.agent.default_model import source_of
from grepseek.agent.episode import Rules
from grepseek.agent.local.adapter import base_of
from grepseek.agent.released import CHECKPOINT, SERVED_NAME, SERVED_PORT, is_released
from grepseek.agent.trained import PROMPT_FILE, trained_with
from grepseek.cli.options import positive_int
from grepseek.errors import GrepSeekError

_LOW_MEMORY_CONTEXT = 8192
_QWEN_3_5 = re.compile(r"qwen3[._]5", re.IGNORECASE)
_log = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--model", default=CHECKPOINT, help="a Hub name or a folder (default: %(default)s)")
    add("--host", default="127.0.0.1", help="the address to listen on (default: %(default)s)")
    add("--port", type=positive_int, default=SERVED_PORT, help="(default: %(default)s)")
    add("--gpus", type=positive_int, default=1, metavar="N", help="run a copy of the model on each of N GPUs")
    add("--low-memory", action="store_true", help="for a 16 GB GPU: 4-bit weights and a context of 8,192")
    add("--dry-run", action="store_true", help="print the command and do not run it")
    add("extra", nargs="*", metavar="-- VLLM_FLAG", help="more flags for vLLM, which override ours")


def run(args: argparse.Namespace) -> int:
    if args.extra and not args.extra[0].startswith("-"):
        raise GrepSeekError(f"name the model as --model {shlex.quote(args.extra[0])}")
    if base_of(source_of(args.model)) is not None:
        raise GrepSeekError(
            f"{args.model} is an adapter: serve the merged model/ folder of its training run, "
            "or run it in process with `ask` or `eval`"
        )
    command = _command(args)
    if (trained := trained_with(args.model)) is not None:
        _log.info(
            "a client that cannot read this folder needs a copy of the prompt, and: "
            "--system-prompt %s %s --max-assistant-turns %d --tool-max-tokens %d",
            PROMPT_FILE,
            ("--assist" if trained.assist else "--exact") + " --brief" * trained.brief,
            trained.max_turns,
            trained.tool_max_tokens,
        )
    if args.dry_run:
        print(shlex.join(command))
        return 0
    # The environment that holds grepseek need not be on PATH.
    vllm = shutil.which("vllm") or shutil.which("vllm", path=Path(sys.executable).parent)
    problems = [] if vllm else ["vLLM is not installed (pip install vllm)"]
    if not _has_gpu():
        problems.append("no GPU was found (the released checkpoint needs 24 GB, or 16 with --low-memory)")
    if vllm is None or problems:
        raise GrepSeekError(
            f"{' and '.join(problems)}. --dry-run prints the command to run elsewhere, and `ask` and `eval` "
            "take any OpenAI-compatible server with --base-url, or run a small model here with --model"
        )
    _log.info("running %s", shlex.join(command))
    return os.execv(vllm, command)


def _command(args: argparse.Namespace) -> list[str]:
    model = CHECKPOINT if args.model == SERVED_NAME and not Path(args.model).exists() else args.model
    if trained_with(model) is not None:
        # vLLM gives this path as the model's name, and clients look there for its prompt and mode.
        model = str(Path(model).resolve())
    command = ["vllm", "serve", model, "--host", args.host, "--port", str(args.port)]
    # This name makes clients send the released prompt, so no other model may be given it.
    if is_released(model):
        command += ["--served-model-name", SERVED_NAME]
    qwen = _is_qwen_3_5(model)
    # Other models keep their own context, which may be shorter than the paper's.
    if qwen or args.low_memory:
        command += [
            "--max-model-len",
            str(_LOW_MEMORY_CONTEXT if args.low_memory else Rules().context_tokens),
        ]
    if qwen:
        command += ["--reasoning-parser", "qwen3", "--language-model-only"]
    if args.low_memory:
        command += ["--quantization", "bitsandbytes", "--load-format", "bitsandbytes"]
    if args.gpus > 1:
        command += ["--data-parallel-size", str(args.gpus)]
    return [*command, *args.extra]


def _is_qwen_3_5(model: str) -> bool:
    """A folder's configuration names its architecture. Of a Hub model, only the name is at hand."""
    config = Path(model) / "config.json"
    return bool(_QWEN_3_5.search(config.read_text(errors="replace") if config.is_file() else model))


def _has_gpu() -> bool:
    if smi := shutil.which("nvidia-smi"):
        return b"GPU 0" in subprocess.run([smi, "-L"], capture_output=True, check=False).stdout
    return Path("/dev/kfd").exists()  # AMD's driver

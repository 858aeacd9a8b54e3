"""`grepseek serve-model`: start vLLM with the flags that a checkpoint needs."""

import argparse
import logging
import shlex

from grepseek.base import GrepSeekError, setting
from grepseek.cli.options import pick, positive_int
from grepseek.models import CHECKPOINT, PROMPT_FILE, SERVED_PORT, Settings, read_record
from grepseek.serving import become_vllm, vllm_command

_log = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--model", default=CHECKPOINT, help="a Hub name or a folder (default: %(default)s)")
    add("--host", default="127.0.0.1", help="the address to listen on (default: %(default)s)")
    add("--port", type=positive_int, default=SERVED_PORT, help="(default: %(default)s)")
    add("--gpus", metavar="N", type=positive_int, default=1, help="run a copy of the model on each of N GPUs")
    add("--low-memory", action="store_true", help="for a 16 GB GPU: 4-bit weights and a context of 8,192")
    add("--dry-run", action="store_true", help="print the command and do not run it")
    add("extra", nargs="*", metavar="-- VLLM_FLAG", help="more flags for vLLM, which override ours")


def run(args: argparse.Namespace) -> int:
    if args.extra and not args.extra[0].startswith("-"):
        raise GrepSeekError(f"name the model as --model {shlex.quote(args.extra[0])}")
    command = vllm_command(args.model, **pick(args, "host", "port", "gpus", "low_memory")) + args.extra
    if (record := read_record(args.model)) is not None:
        _log.info("a client that cannot read this folder needs a copy of the prompt, and: %s", _flags(record))
    if not args.dry_run:
        become_vllm(command)
    print(shlex.join(command))
    return 0


def _flags(record: Settings) -> str:
    names = ("max_turns", "tool_max_tokens", "temperature", "top_p", "max_tokens_per_turn")
    numbers = {name: getattr(record, name) for name in names}
    mode = ("--assist" if record.assist else "--exact") + (" --brief" if record.brief else "")
    rest = " ".join(setting(name, number) for name, number in numbers.items() if number is not None)
    return f"--system-prompt {PROMPT_FILE} {mode} {rest}"

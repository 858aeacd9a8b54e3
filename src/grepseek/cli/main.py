"""The `grepseek` command: picks a subcommand and turns failures into messages."""

import argparse
import logging
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.metadata import version

from grepseek.errors import GrepSeekError

# Each is a module of this package with `add_arguments(parser)` and `run(args) -> int`.
COMMANDS = {
    "ask": "answer a question by searching a corpus",
    "search": "run one rg/grep pipeline on a corpus",
    "index": "build the sketch that makes searches of a large corpus fast",
    "bench": "time commands beside the real programs and compare the bytes",
    "eval": "answer and score the paper's benchmarks, or your own questions",
    "report": "make one HTML page of a run, or compare two",
    "corpus": "get a corpus to search",
    "coldstart": "make verified search trajectories to fine-tune an agent on",
    "train": "train a model to search: sft, then grpo",
    "mcp": "offer a corpus or a folder to any MCP client",
    "serve": "keep a corpus warm for many clients, over HTTP",
    "serve-model": "start vLLM with the released checkpoint, or another model",
}


def build_parser(argv: Sequence[str]) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="grepseek", description="Answer questions by running rg and grep on a raw corpus."
    )
    parser.add_argument("--version", action="version", version=f"grepseek {version('grepseek')}")
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        subparser = subparsers.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        # Only the chosen command is imported, so none pays for another's libraries.
        if argv and argv[0] == name:
            module = import_module(f"grepseek.cli.{name.replace('-', '_')}")
            module.add_arguments(subparser)
            subparser.set_defaults(run=module.run)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    argv = sys.argv[1:] if argv is None else argv
    logging.basicConfig(format="grepseek: %(message)s")
    logging.getLogger("grepseek").setLevel(logging.INFO)
    try:
        args = build_parser(argv).parse_args(argv)
        status: int = args.run(args)
        sys.stdout.flush()
    except BrokenPipeError:
        # The reader has gone. Python flushes stdout again at exit, which must not fail too.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (GrepSeekError, OSError) as error:
        print(f"grepseek: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("grepseek: interrupted", file=sys.stderr)
        return 130
    return status

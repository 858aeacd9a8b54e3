"""The `grepseek` command: picks a subcommand and turns failures into messages."""

import argparse
import atexit
import gc
import logging
import os
import shlex
import sys
from collections.abc import Sequence
from contextlib import closing
from functools import cache, partial
from importlib import import_module
from typing import TYPE_CHECKING

from grepseek.base import GrepSeekError, printable, settings_spelled

if TYPE_CHECKING:
    from grepseek.corpus import KeptCorpora

# Each is a module of this package with `add_arguments(parser)` and `run(args) -> int`.
_GROUPS = {
    "ask your documents": {
        "ui": "search and ask in your browser, and open the evidence",
        "ask": "answer a question by searching a corpus",
        "chat": "ask questions and follow-ups, and get answers that cite their passages",
        "find": "show the passages that best fit some plain words, with no language model",
        "search": "run one rg/grep pipeline on a corpus",
    },
    "prepare and serve a corpus": {
        "corpus": "get a corpus to search, or have a model write questions on one",
        "index": "build the sketch that makes searches of a large corpus or folder fast",
        "cache": "list what the cache holds of your files, or delete it",
        "resident": "see or stop the process that keeps search, find and ask warm",
        "serve": "keep a corpus warm for many clients, over HTTP",
        "mcp": "offer a corpus or a folder to any MCP client",
        "bench": "time commands beside the real programs and compare the bytes",
    },
    "evaluate a model": {
        "eval": "answer and score the paper's benchmarks, or your own questions",
        "report": "make one HTML page of a run, or compare two",
        "serve-model": "start vLLM with the released checkpoint, or another model",
    },
    "train an agent": {
        "coldstart": "make verified search trajectories to fine-tune an agent on",
        "train": "train a model to search: adapt does it all, or run sft and then grpo",
    },
}
COMMANDS = {name: summary for group in _GROUPS.values() for name, summary in group.items()}
_EXAMPLES = """examples:
  grepseek ask "Who designed the Sydney Opera House?"
  grepseek find "lease end date" --corpus ~/notes
  grepseek ui --corpus ~/notes --model ollama:qwen3.5
  grepseek search 'rg -F "lease" corpus.jsonl | head -n 3' --corpus ~/notes
  grepseek eval --input questions.csv --corpus ~/notes --model openai:gpt-5

`grepseek COMMAND --help` gives a command's options."""


_FLAGS = {
    "max_turns": "--max-assistant-turns",
    "allow_cpu": "--cpu",
    "archive": "--from",
    "headers": "--header",
    "questions": "--input",
}
"""Those that are not named after their arguments."""


def build_parser(argv: Sequence[str]) -> argparse.ArgumentParser:
    command = argv[0] if argv and argv[0] in COMMANDS else None
    groups = [
        "\n".join([f"{purpose}:", *(f"  {name:<13}{summary}" for name, summary in group.items())])
        for purpose, group in _GROUPS.items()
    ]
    parser = argparse.ArgumentParser(
        prog="grepseek",
        usage="%(prog)s COMMAND [OPTIONS]",
        description="\n\n".join(["Answer questions by running rg and grep on a raw corpus.", *groups]),
        epilog=_EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    if command is None:  # Finding the version takes longer than many searches do.
        from importlib.metadata import version

        parser.add_argument("--version", action="version", version=f"grepseek {version('grepseek')}")
    subparsers = parser.add_subparsers(
        prog="grepseek", metavar="COMMAND", required=True, help=argparse.SUPPRESS
    )
    for name, summary in COMMANDS.items():
        subparser = subparsers.add_parser(name, description=summary, allow_abbrev=False)
        # Only the chosen command is imported, so none pays for another's libraries.
        if name == command:
            module = import_module(f"grepseek.cli.{name.replace('-', '_')}")
            module.add_arguments(subparser)
            subparser.set_defaults(run=module.run)
    return parser


@cache
def _kept_parser(command: str) -> argparse.ArgumentParser:
    """Building one takes longer than most searches."""
    return build_parser([command])


def _as_flag(name: str, value: str | int | bool | None) -> str:
    """How the command line spells an argument of the Python API."""
    flag = (
        "--exact" if (name, value) == ("assist", False) else _FLAGS.get(name, f"--{name.replace('_', '-')}")
    )
    return flag if value is None or isinstance(value, bool) else f"{flag} {shlex.quote(str(value))}"


class _PrintableFormatter(logging.Formatter):
    """A message may quote a server or a file."""

    def format(self, record: logging.LogRecord) -> str:
        return printable(super().format(record))


def _spare_the_collector() -> None:
    """A search would look for garbage among the modules many times as they load, and again at exit."""
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)


def main(argv: Sequence[str] | None = None) -> int:
    if argv is None:
        _spare_the_collector()
    argv = (sys.argv[1:] if argv is None else argv) or ["--help"]
    handler = logging.StreamHandler()
    handler.setFormatter(_PrintableFormatter("grepseek: %(message)s"))
    logging.basicConfig(handlers=[handler])
    logging.getLogger("grepseek").setLevel(logging.INFO)
    if len(argv) != 2 or argv[0] != "--resident":
        return _run(argv)

    # The program in client/ starts us in this way.
    from grepseek.corpus import KeptCorpora
    from grepseek.serving import stay_resident

    # An index that is being built may be of another caller's folder.
    handler.addFilter(lambda record: record.threadName != "grepseek-sketch")
    with closing(KeptCorpora()) as kept:
        stay_resident(partial(_run, kept=kept), kept.tidy, float(argv[1]))
    return 0


def _run(argv: Sequence[str], kept: "KeptCorpora | None" = None) -> int:
    try:
        parser = build_parser(argv) if kept is None else _kept_parser(argv[0])
        args = parser.parse_args(argv, argparse.Namespace(kept=kept))
        with settings_spelled(_as_flag):
            status: int = args.run(args)
        sys.stdout.flush()
    except BrokenPipeError:
        # The reader has gone. Python flushes stdout again at exit, which must not fail too.
        with open(os.devnull, "wb") as nothing:  # noqa: PTH123
            os.dup2(nothing.fileno(), sys.stdout.fileno())
        return 141
    except (GrepSeekError, OSError) as error:
        print(printable(f"grepseek: {error}"), file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("grepseek: interrupted", file=sys.stderr)
        return 130
    return status

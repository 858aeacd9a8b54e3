"""`grepseek search`: one command, with the output and the exit code of the real programs."""

import argparse
import shlex
import sys
import time

from grepseek.base import printable
from grepseek.cli.options import (
    add_corpus_arguments,
    borrow_searcher,
    corpus_words,
    pick,
    positive_float,
    positive_int,
)
from grepseek.corpus import is_plain_words
from grepseek.search import DEFAULT_MAX_BYTES, DEFAULT_TIMEOUT, EXIT_REFUSED, EXIT_TIMED_OUT

# A process cannot exit with a negative code. These are what a shell and timeout(1) would give.
_EXIT_CODES = {EXIT_REFUSED: 126, EXIT_TIMED_OUT: 124}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("command", help="for example: 'rg -F \"Paris\" corpus.jsonl | head -n 3'")
    add_corpus_arguments(parser)
    add("--assist", action="store_true", help="find other spellings, rank, and relax filters")
    add("--explain", action="store_true", help="say on stderr which path ran, and why")
    add(
        "--timeout",
        type=positive_float,
        default=DEFAULT_TIMEOUT,
        metavar="SECONDS",
        help="default: %(default)g",
    )
    add(
        "--max-bytes",
        metavar="N",
        type=positive_int,
        default=DEFAULT_MAX_BYTES,
        help="of output (default: 128 MiB)",
    )


def run(args: argparse.Namespace) -> int:
    with borrow_searcher(args) as searcher:
        started = time.perf_counter()
        result = searcher.run(args.command, **pick(args, "timeout", "max_bytes", "assist"))
        milliseconds = 1000 * (time.perf_counter() - started)
    sys.stdout.buffer.write(result.stdout + b"\n" if result.timed_out else result.stdout)
    sys.stdout.flush()
    sys.stderr.buffer.write(result.stderr + b"\n" if result.exit_code == EXIT_REFUSED else result.stderr)
    if result.exit_code == EXIT_REFUSED and is_plain_words(args.command):
        example = shlex.join(["grepseek", "find", args.command, *corpus_words(args)])
        print(printable(f"To search in plain words, run: {example}"), file=sys.stderr)
    if result.notice:
        print(f"notice: {result.notice}", file=sys.stderr)
    if result.truncated:
        print(
            f"grepseek: output cut at {args.max_bytes:,} bytes; --max-bytes raises the limit", file=sys.stderr
        )
    if args.explain and not result.timed_out:
        print(f"route: {result.route} ({milliseconds:.1f} ms): {result.explanation}", file=sys.stderr)
    if result.truncated and args.max_bytes == DEFAULT_MAX_BYTES:
        return 2  # Nobody asked for the cut, and a script that reads the output does not read the warning.
    return _EXIT_CODES.get(result.exit_code, result.exit_code)

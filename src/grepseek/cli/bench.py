"""`grepseek bench`: the engine beside the real programs. Exits with 1 if any output differs."""

import argparse
from functools import partial
from pathlib import Path

from grepseek.cli.options import pick, positive_int
from grepseek.corpus import WIKI18
from grepseek.search import (
    BenchmarkSettings,
    check_conditions,
    read_commands,
    run_benchmark,
    run_folder_benchmark,
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--corpus",
        required=True,
        metavar="PATH",
        help="a file with one passage a line, or a folder with --raw",
    )
    add("--raw", action="store_true", help="run commands on a folder's own files")
    add(
        "--commands",
        required=True,
        nargs="+",
        type=Path,
        metavar="FILE",
        help="one a line; # starts a comment",
    )
    add(
        "--sample",
        metavar="N",
        type=positive_int,
        default=100,
        help="of each file, for the oracle (default: 100)",
    )
    add("--limit", metavar="N", type=positive_int, help="run only each file's first N commands")
    add("--no-sketch", action="store_true", help="neither use nor build a sketch")
    add("--rebuild", action="store_true", help="build the sketch anew, to time that too")
    add("--assist", action="store_true", help="also time the first file in assisted mode")
    add(
        "--concurrent",
        metavar="N",
        type=int,
        default=64,
        help="commands at once, unsketched; 0 skips (default: 64)",
    )
    add(
        "--no-shards",
        action="store_true",
        help="skip the paper's method, which copies the corpus to the cache",
    )
    add(
        "--cold",
        action="store_true",
        help="instead, run the sample with nothing in the page cache, and count the bytes read",
    )
    add("--out", type=Path, metavar="FILE", help="write every timing there, as JSON")


def run(args: argparse.Namespace) -> int:
    lists = {str(path): read_commands(path)[: args.limit] for path in args.commands}
    settings = BenchmarkSettings(
        sketch=not args.no_sketch,
        shards=not args.no_shards,
        **pick(args, "sample", "rebuild", "assist", "concurrent", "cold"),
    )
    say = partial(print, flush=True)
    if args.raw:
        report = run_folder_benchmark(args.corpus, lists, settings, say)
    else:
        say(check_conditions(args.corpus, WIKI18.corpus.size))
        report = run_benchmark(args.corpus, lists, settings, say)
    if args.out:
        report.save(args.out)
    return int(report.differs)

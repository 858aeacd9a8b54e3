"""`grepseek serve`: keep a corpus warm for many clients."""

import argparse
from functools import partial
from pathlib import Path

from grepseek.cli.options import (
    add_address_arguments,
    add_corpus_arguments,
    pick,
    positive_int,
    reading_options,
    whole_number,
)
from grepseek.serving import DEFAULT_CACHE_MB, DEFAULT_MAX_PENDING, DEFAULT_PORT, DEFAULT_WORKERS, serve


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_corpus_arguments(parser)
    add_address_arguments(parser, default_port=f"{DEFAULT_PORT}; 0 takes any free port")
    add = parser.add_argument
    add("--socket", type=Path, metavar="PATH", help="listen on a Unix socket instead")
    add(
        "--workers",
        metavar="N",
        type=positive_int,
        default=DEFAULT_WORKERS,
        help="searches run at once (default: %(default)s)",
    )
    add(
        "--max-pending",
        metavar="N",
        type=positive_int,
        default=DEFAULT_MAX_PENDING,
        help="searches running or waiting, beyond which requests are refused (default: %(default)s)",
    )
    add(
        "--cache-mb",
        metavar="N",
        type=whole_number,
        default=DEFAULT_CACHE_MB,
        help="for results; 0 is off (default: %(default)s)",
    )


def run(args: argparse.Namespace) -> int:
    options = pick(args, "raw", "host", "port", "socket", "workers", "max_pending", "cache_mb")
    serve(args.corpus, **options, **reading_options(args), ready=partial(print, flush=True))
    return 0

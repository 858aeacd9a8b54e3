"""`grepseek serve`: keep a corpus warm for many clients."""

import argparse
from functools import partial
from pathlib import Path

from grepseek.cli.options import add_corpus_arguments, positive_int
from grepseek.serving.listener import DEFAULT_HOST, DEFAULT_PORT
from grepseek.serving.messages import TOKEN_VARIABLE
from grepseek.serving.server import DEFAULT_CACHE_MB, DEFAULT_MAX_PENDING, DEFAULT_WORKERS, serve


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_corpus_arguments(parser)
    add = parser.add_argument
    add("--host", help=f"default: {DEFAULT_HOST}; any address but loopback needs {TOKEN_VARIABLE} to be set")
    add("--port", type=_port, metavar="N", help=f"default: {DEFAULT_PORT}; 0 takes any free port")
    add("--socket", type=Path, metavar="PATH", help="listen on a Unix socket instead")
    add(
        "--workers",
        type=positive_int,
        default=DEFAULT_WORKERS,
        metavar="N",
        help="searches run at once (default: %(default)s)",
    )
    add(
        "--max-pending",
        type=positive_int,
        default=DEFAULT_MAX_PENDING,
        metavar="N",
        help="searches running or waiting, beyond which requests are refused (default: %(default)s)",
    )
    add(
        "--cache-mb",
        type=_count,
        default=DEFAULT_CACHE_MB,
        metavar="N",
        help="for results; 0 is off (default: %(default)s)",
    )


def run(args: argparse.Namespace) -> int:
    serve(
        args.corpus,
        raw=args.raw,
        encoding=args.encoding,
        sketch=not args.no_sketch,
        host=args.host,
        port=args.port,
        socket=args.socket,
        workers=args.workers,
        max_pending=args.max_pending,
        cache_mb=args.cache_mb,
        ready=partial(print, flush=True),
    )
    return 0


def _count(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number")
    return int(text)


def _port(text: str) -> int:
    if _count(text) > 65535:
        raise argparse.ArgumentTypeError(f"{text} is not a port from 0 to 65535")
    return int(text)

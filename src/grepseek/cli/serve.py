"""`grepseek serve`: keep a corpus warm for many clients."""

import argparse
import logging
from pathlib import Path

from grepseek.cli.options import add_corpus_arguments, open_searcher, positive_int
from grepseek.errors import GrepSeekError
from grepseek.serving.listener import bind_port, bind_unix_socket
from grepseek.serving.messages import TOKEN_VARIABLE, read_token
from grepseek.serving.server import serve
from grepseek.serving.service import SearchService, Servable

_log = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_corpus_arguments(parser)
    add = parser.add_argument
    add("--host", help=f"default: 127.0.0.1; any address but loopback needs {TOKEN_VARIABLE} to be set")
    add("--port", type=_port, metavar="N", help="default: 8700; 0 takes any free port")
    add("--socket", type=Path, metavar="PATH", help="listen on a Unix socket instead")
    add("--workers", type=positive_int, default=32, metavar="N", help="searches run at once (default: 32)")
    add(
        "--max-pending",
        type=positive_int,
        default=2048,
        metavar="N",
        help="searches running or waiting, beyond which requests are refused (default: 2048)",
    )
    add("--cache-mb", type=_count, default=256, metavar="N", help="for results; 0 is off (default: 256)")


def run(args: argparse.Namespace) -> int:
    token = read_token()
    if args.socket is None:
        port = 8700 if args.port is None else args.port
        binding = bind_port(args.host or "127.0.0.1", port, has_token=token is not None)
    elif args.host is None and args.port is None:
        binding = bind_unix_socket(args.socket)
    else:
        raise GrepSeekError("--socket takes the place of --host and --port; give one or the other")
    with binding as listener, open_searcher(args, long_running=True) as corpus:
        if not isinstance(corpus, Servable):
            raise GrepSeekError(f"{args.corpus} is already a server; serve a file, a folder or shards")
        service = SearchService(
            corpus, workers=args.workers, max_pending=args.max_pending, cache_bytes=args.cache_mb << 20
        )
        _log.info("serving %r; give clients this address as their --corpus:", corpus)
        serve(service, listener, token, ready=lambda: print(listener.url, flush=True))
    return 0


def _count(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number")
    return int(text)


def _port(text: str) -> int:
    if _count(text) > 65535:
        raise argparse.ArgumentTypeError(f"{text} is not a port from 0 to 65535")
    return int(text)

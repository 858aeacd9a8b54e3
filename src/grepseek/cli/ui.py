"""`grepseek ui`: a page in the browser for searching and asking."""

import argparse
from functools import partial

from grepseek.cli.ask import default_to_demo
from grepseek.cli.options import add_address_arguments, reading_options
from grepseek.cli.options.agent import add_agent_arguments, build_agent
from grepseek.cli.printing.transcript import Transcript


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_address_arguments(parser, default_port="any free one")
    parser.add_argument("--no-browser", action="store_true", help="only print the page's address")
    add_agent_arguments(parser, raw=False)


def run(args: argparse.Namespace) -> int:
    from grepseek.serving import AGENT_DEFAULTS, serve_ui

    default_to_demo(args, Transcript())
    serve_ui(
        args.corpus,
        partial(build_agent, args, defaults=AGENT_DEFAULTS),
        **reading_options(args),
        rerank=args.rerank is not False,
        host=args.host,
        port=args.port or 0,
        browser=not args.no_browser,
        ready=partial(print, flush=True),
    )
    return 0

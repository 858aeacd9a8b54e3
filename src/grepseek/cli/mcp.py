"""`grepseek mcp`: serve a corpus to an MCP client over stdin and stdout."""

import argparse
import threading
from functools import cache
from importlib.metadata import version

from grepseek.agent import Agent
from grepseek.base import GrepSeekError
from grepseek.cli.options import add_corpus_arguments, add_rerank_argument, open_searcher
from grepseek.cli.options.agent import add_mode_arguments, add_model_arguments, build_agent
from grepseek.models import DEFAULTS, Settings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "The tool `ask` is offered only with --base-url or --model."
    add_corpus_arguments(parser)
    add_mode_arguments(parser, default="--assist")
    add_rerank_argument(parser, default="on")
    add_model_arguments(parser)


def run(args: argparse.Namespace) -> int:
    if (installed := version("mcp")).startswith("1."):
        raise GrepSeekError(
            f"this needs version 2 of the package mcp, and {installed} is installed: run pip install -U mcp. "
            "OpenEnv needs version 1, so give that an environment of its own"
        )
    from grepseek.serving import build_server

    loading = threading.Lock()
    with open_searcher(args, long_running=True, watch=True, wait=False) as searcher:
        # On first use: a model that is slow to load, or whose server is down, must not hold up searching.
        load = cache(lambda: build_agent(args, searcher, defaults=Settings(assist=True, rerank=True)))

        def open_agent() -> Agent:
            with loading:
                return load()

        build_server(
            searcher,
            assist=args.assist is not False,
            rerank=args.rerank is not False and not args.raw,
            timeout=args.tool_timeout or DEFAULTS.tool_timeout,
            open_agent=open_agent if args.base_url or args.model else None,
        ).run()
    return 0

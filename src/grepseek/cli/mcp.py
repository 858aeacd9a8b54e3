"""`grepseek mcp`: serve a corpus to an MCP client over stdin and stdout."""

import argparse
import threading
from functools import cache
from pathlib import Path

from grepseek.agent.loop import Agent
from grepseek.agent.settings import DEFAULTS, Settings
from grepseek.cli.model_options import add_mode_arguments, add_model_arguments, build_agent
from grepseek.cli.options import add_corpus_arguments, open_searcher
from grepseek.corpus.documents.report import refresh_cached_corpus


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "The tool `ask` is offered only with --base-url or --model."
    add_corpus_arguments(parser)
    add_mode_arguments(parser, default="--assist")
    add_model_arguments(parser)


def run(args: argparse.Namespace) -> int:
    from grepseek.serving.mcp import build_server  # --help need not wait for the SDK

    loading = threading.Lock()
    path = Path(args.corpus).expanduser()
    with open_searcher(args, long_running=True) as searcher:
        # On first use: a model that is slow to load, or whose server is down, must not hold up searching.
        load = cache(lambda: build_agent(args, searcher, defaults=Settings(assist=True)))

        def open_agent() -> Agent:
            with loading:
                return load()

        build_server(
            searcher,
            assist=args.assist is not False and not args.raw,
            timeout=args.tool_timeout or DEFAULTS.tool_timeout,
            open_agent=open_agent if args.base_url or args.model else None,
            refresh=lambda: refresh_cached_corpus(path) if path.is_dir() and not args.raw else None,
        ).run()
    return 0

"""Argument types, and the corpus options that several commands share."""

import argparse
import math
from typing import Any

from grepseek.corpus import open_corpus
from grepseek.search import OpenCorpus


def whole_number(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number")
    return int(text)


def positive_int(text: str) -> int:
    if not text.isdecimal() or int(text) == 0:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def positive_float(text: str) -> float:
    try:
        number = float(text)
    except ValueError:
        number = math.nan
    if not 0 < number < math.inf:
        raise argparse.ArgumentTypeError(f"{text!r} is not a number above 0")
    return number


def share(text: str) -> float:
    try:
        if 0 <= float(text) <= 1:
            return float(text)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"{text!r} is not a number from 0 to 1")


def add_corpus_arguments(
    parser: argparse.ArgumentParser, *, default: str | None = None, raw: bool = True
) -> None:
    """Add `--corpus`, which is required unless `default` says in words what stands in for it.

    A command that needs passages has no `--raw`.
    """
    parser.set_defaults(raw=False)
    parser.add_argument(
        "--corpus",
        metavar="PATH",
        action="append",
        required=default is None,
        help="a folder or a document, which may be repeated; or else a file with one passage a line, "
        "a search server (http://HOST:PORT or unix:SOCKET), "
        "or Ray shards (shards:N:PATH)" + (f" (default: {default})" if default else ""),
    )
    add_encoding_argument(parser)
    add_glob_arguments(parser)
    if raw:
        parser.add_argument("--raw", action="store_true", help="run commands on a folder's own files")
    parser.add_argument("--no-sketch", action="store_true", help="neither use nor build a sketch")


def add_encoding_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--encoding", metavar="NAME", help="of text files that are not UTF-8, such as cp1252")


def add_glob_arguments(parser: argparse.ArgumentParser) -> None:
    for flag, effect in (
        ("--exclude", "leave out these files or folders, written as in .gitignore"),
        ("--include", "also search these, though they are hidden, ignored, dependencies or credentials"),
    ):
        parser.add_argument(
            flag, metavar="GLOB", action="append", default=[], help=f"{effect}; may be repeated"
        )


def reading_options(args: argparse.Namespace) -> dict[str, Any]:
    """The arguments by which the library's functions know how to read `args.corpus`."""
    return {
        "sketch": not args.no_sketch,
        "encoding": args.encoding,
        "exclude": args.exclude,
        "include": args.include,
    }


def corpus_words(args: argparse.Namespace) -> list[str]:
    """The options that name the same corpus to another command."""
    given = {"--corpus": args.corpus, "--exclude": args.exclude, "--include": args.include}
    return [f"{flag}={value}" for flag, values in given.items() for value in values]


def add_rerank_argument(parser: argparse.ArgumentParser, *, default: str) -> None:
    parser.add_argument(
        "--rerank",
        action=argparse.BooleanOptionalAction,
        help=f"have a small model reorder the best matches of assisted search (default: {default})",
    )


def add_address_arguments(parser: argparse.ArgumentParser, *, default_port: str) -> None:
    from grepseek.corpus import TOKEN_VARIABLE
    from grepseek.serving import DEFAULT_HOST

    def port(text: str) -> int:
        if whole_number(text) > 65535:
            raise argparse.ArgumentTypeError(f"{text} is not a port from 0 to 65535")
        return int(text)

    needs = f"any address but loopback needs {TOKEN_VARIABLE} to be set"
    parser.add_argument("--host", help=f"default: {DEFAULT_HOST}; {needs}")
    parser.add_argument("--port", type=port, metavar="N", help=f"default: {default_port}")


def open_searcher(args: argparse.Namespace, *, long_running: bool = False, **options: Any) -> OpenCorpus:
    """Open `args.corpus`. A long-running command also builds its sketch, scanning meanwhile."""
    return open_corpus(
        args.corpus, raw=args.raw, build_sketch=long_running, **reading_options(args), **options
    )

"""Argument types, and the options that need only a corpus. A search imports this, so keep it light."""

import argparse
import math
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

from grepseek.corpus import open_corpus
from grepseek.search import OpenCorpus

if TYPE_CHECKING:
    from grepseek.corpus import KeptCorpora

T = TypeVar("T")
Subparsers: TypeAlias = "argparse._SubParsersAction[argparse.ArgumentParser]"

SEVERAL_PATHS: dict[str, Any] = {"type": Path, "nargs": "+", "action": "extend"}


def argument_type(
    wanted: str, parse: Callable[[str], T], is_valid: Callable[[T], bool]
) -> Callable[[str], T]:
    """A `type` for argparse, whose error says what is `wanted`."""

    def convert(text: str) -> T:
        with suppress(ValueError):
            if is_valid(value := parse(text)):
                return value
        raise argparse.ArgumentTypeError(f"{text!r} is not {wanted}")

    return convert


def whole_number_type(wanted: str, least: int = 0) -> Callable[[str], int]:
    """Digits only, though `int` would also take a sign, spaces and underscores."""
    digits = argument_type(wanted, str, lambda text: text.isdecimal() and int(text) >= least)
    return lambda text: int(digits(text))


whole_number = whole_number_type("a whole number")
positive_int = whole_number_type("a whole number above 0", least=1)
positive_float = argument_type("a number above 0", float, lambda number: 0 < number < math.inf)
share = argument_type("a number from 0 to 1", float, lambda number: 0 <= number <= 1)


def add_subcommand(subparsers: Subparsers, name: str, summary: str) -> argparse.ArgumentParser:
    return subparsers.add_parser(name, help=summary, description=summary, allow_abbrev=False)


def pick(args: argparse.Namespace, *names: str) -> dict[str, Any]:
    """Options to pass on as they are, to a function whose arguments have the same names."""
    return {name: getattr(args, name) for name in names}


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
    return {"sketch": not args.no_sketch, **pick(args, "encoding", "exclude", "include")}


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


def borrow_searcher(args: argparse.Namespace) -> AbstractContextManager[OpenCorpus]:
    """The same, or the one that the resident process has kept open."""
    if args.kept is None:
        return open_searcher(args)
    kept: KeptCorpora = args.kept
    return kept.open(args.corpus, raw=args.raw, **reading_options(args))

"""`grepseek index`: build a corpus's sketch."""

import argparse

from grepseek.cli.options import add_glob_arguments
from grepseek.search import index_corpus


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "corpus", metavar="PATH", nargs="+", help="a file with one passage a line, or folders with --raw"
    )
    parser.add_argument(
        "--raw", action="store_true", help="index a folder's own files, for searches with --raw"
    )
    add_glob_arguments(parser)


def run(args: argparse.Namespace) -> int:
    index = index_corpus(args.corpus, raw=args.raw, exclude=args.exclude, include=args.include, progress=True)
    work = f"indexed {index.indexed_bytes / 1e6:,.1f} MB in {index.seconds:.1f} s"
    print(
        f"{index.sketch}: {index.sketch_bytes / 1e6:,.1f} MB, {work if index.indexed_bytes else 'up to date'}"
    )
    return 0

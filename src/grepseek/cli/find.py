"""`grepseek find`: the passages that best fit some plain words."""

import argparse
import json
import sys

from grepseek.cli.options import add_corpus_arguments, add_rerank_argument, borrow_searcher, positive_int
from grepseek.cli.printing.passages import NOTHING_FOUND, show_passages
from grepseek.corpus import find
from grepseek.runtime import retry_encoders
from grepseek.search import DEFAULT_FILES, DEFAULT_TOP


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("words", metavar="WORDS", nargs="+", help="a question, or a few words")
    add_corpus_arguments(parser, default="the documents in the current folder", raw=False)
    parser.add_argument(
        "--top",
        metavar="N",
        type=positive_int,
        help=f"passages (default: {DEFAULT_TOP}, or with --per-file those of {DEFAULT_FILES} files)",
    )
    parser.add_argument(
        "--per-file", metavar="N", type=positive_int, help="give the best N passages of each file"
    )
    add_rerank_argument(parser, default="on")
    parser.add_argument("--json", action="store_true", help="print each passage as a line of JSON")


def run(args: argparse.Namespace) -> int:
    words, args.corpus = " ".join(args.words), args.corpus or ["."]
    retry_encoders()  # The resident process may remember a failure whose cause is gone.
    with borrow_searcher(args) as searcher:
        passages = find(
            searcher, words, top=args.top, per_file=args.per_file, rerank=args.rerank is not False
        )
    if not passages:
        print(f"grepseek: {NOTHING_FOUND}", file=sys.stderr)
        return 1
    if args.json:
        for each in passages:
            print(json.dumps(each.fields | {"id": each.id, "title": each.title, "text": each.visible_text}))
    else:
        show_passages(passages, words, args.corpus)
    return 0

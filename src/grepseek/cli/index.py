"""`grepseek index`: build a corpus's sketch."""

import argparse
import time

from grepseek.search.corpus import Corpus
from grepseek.search.sketch_file import sketch_paths


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("corpus", metavar="PATH", help="a file with one passage a line")


def run(args: argparse.Namespace) -> int:
    started = time.perf_counter()
    with Corpus(args.corpus) as corpus:
        indexed = corpus.build_sketch(progress=True)
    sketch = max(
        filter(lambda path: path.exists(), sketch_paths(corpus.path)), key=lambda path: path.stat().st_mtime
    )
    work = (
        f"indexed {indexed / 1e6:,.1f} MB in {time.perf_counter() - started:.1f} s"
        if indexed
        else "up to date"
    )
    print(f"{sketch}: {sketch.stat().st_size / 1e6:,.1f} MB, {work}")
    return 0

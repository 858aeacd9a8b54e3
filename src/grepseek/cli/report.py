"""`grepseek report`: one HTML page of a run, or of two runs compared."""

import argparse
from pathlib import Path

from grepseek.base import GrepSeekError
from grepseek.evaluation import Run, write_report


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("first", metavar="DIR", type=Path, help="the folder of an evaluation or a cold start")
    parser.add_argument("second", metavar="DIR2", type=Path, nargs="?", help="a run to compare with it")
    parser.add_argument("--out", metavar="FILE", type=Path, help="default: DIR/report.html")


def run(args: argparse.Namespace) -> int:
    runs = [Run.find(path) for path in (args.first, args.second) if path is not None]
    out: Path = args.out or runs[0].folder / "report.html"
    if out.suffix.lower() not in (".html", ".htm"):
        raise GrepSeekError(f"--out must name an .html file, not {out}")
    out.parent.mkdir(parents=True, exist_ok=True)
    write_report(runs, out)
    print(out)
    return 0

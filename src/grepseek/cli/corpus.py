"""`grepseek corpus`: get a corpus, or questions on one."""

import argparse
from pathlib import Path

from grepseek.cli import questions
from grepseek.cli.options import add_encoding_argument, add_glob_arguments
from grepseek.corpus import WIKI18_FILE, build_corpus, download_wiki18, report_build


def add_arguments(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(title="actions", metavar="ACTION", required=True)

    summary = "download and verify wiki-18, the paper's corpus (5.1 GB, 14.4 GB unpacked)"
    download = actions.add_parser("download", help=summary, description=summary, allow_abbrev=False)
    download.add_argument(
        "--out",
        type=Path,
        metavar="PATH",
        help=f"a .jsonl file, or a folder for {WIKI18_FILE} "
        "(default: the folder GREPSEEK_CORPUS_ROOT, or else the cache, where eval finds it)",
    )
    download.add_argument(
        "--from", dest="archive", type=Path, metavar="FILE", help="unpack this copy of the archive instead"
    )
    download.set_defaults(action=_download)

    summary = "cut documents into passages, reading only the files that have changed"
    build = actions.add_parser("build", help=summary, description=summary, allow_abbrev=False)
    build.add_argument("sources", nargs="+", metavar="PATH", help="a folder or a file")
    add_encoding_argument(build)
    add_glob_arguments(build)
    build.add_argument(
        "--out", type=Path, metavar="PATH", help="default: the cache, where --corpus FOLDER finds it"
    )
    build.add_argument(
        "--fields", metavar="NAMES", help="of CSV, XLSX and JSONL records, such as title,body (default: all)"
    )
    build.set_defaults(action=_build)

    summary = "have a teacher model write questions with answers, to train and evaluate on"
    asking = actions.add_parser("questions", help=summary, description=summary, allow_abbrev=False)
    questions.add_arguments(asking)
    asking.set_defaults(action=questions.run)


def run(args: argparse.Namespace) -> int:
    return args.action(args) or 0


def _build(args: argparse.Namespace) -> None:
    fields = [name.strip() for name in (args.fields or "").split(",") if name.strip()]
    build = build_corpus(
        args.sources, args.out, fields, encoding=args.encoding, exclude=args.exclude, include=args.include
    )
    report_build(build, args.sources, in_full=True)
    print(args.out or build.corpus)


def _download(args: argparse.Namespace) -> None:
    print(download_wiki18(args.out, archive=args.archive))

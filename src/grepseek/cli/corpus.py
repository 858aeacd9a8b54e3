"""`grepseek corpus`: get a corpus."""

import argparse
from pathlib import Path

from grepseek.corpus import wiki18


def add_arguments(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(title="actions", metavar="ACTION", required=True)

    summary = "download and verify wiki-18, the paper's corpus (5.1 GB, 14.4 GB unpacked)"
    download = actions.add_parser("download", help=summary, description=summary, allow_abbrev=False)
    download.add_argument(
        "--out",
        type=Path,
        metavar="PATH",
        help=f"a .jsonl file, or a folder for {wiki18.FILE_NAME} "
        "(default: the folder GREPSEEK_CORPUS_ROOT, or else the cache, where eval finds it)",
    )
    download.add_argument(
        "--from", dest="archive", type=Path, metavar="FILE", help="unpack this copy of the archive instead"
    )
    download.set_defaults(action=_download)


def run(args: argparse.Namespace) -> int:
    args.action(args)
    return 0


def _download(args: argparse.Namespace) -> None:
    out: Path = args.out or wiki18.default_path()
    if out.is_dir() or not (out.exists() or out.suffix.lower() == ".jsonl"):
        out /= wiki18.FILE_NAME
    wiki18.install(out, args.archive)
    print(out)

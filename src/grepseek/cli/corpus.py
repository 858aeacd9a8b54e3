"""`grepseek corpus`: get a corpus, or questions on one."""

import argparse
import logging
import shlex
from pathlib import Path
from typing import Any

from grepseek.cli.options import (
    add_corpus_arguments,
    add_encoding_argument,
    add_glob_arguments,
    add_subcommand,
    corpus_words,
    pick,
    positive_int,
    reading_options,
    share,
)
from grepseek.cli.options.model import add_teacher_arguments, teacher_options
from grepseek.corpus import WIKI18_FILE, build_corpus, download_wiki18, report_build
from grepseek.training import ATTEMPTS, COUNT, FILES, TEST_SHARE, make_questions

_log = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(title="actions", metavar="ACTION", dest="action", required=True)

    download = add_subcommand(
        actions, "download", "download and verify wiki-18, the paper's corpus (5.1 GB, 14.4 GB unpacked)"
    )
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

    build = add_subcommand(
        actions, "build", "cut documents into passages, reading only the files that have changed"
    )
    build.add_argument("sources", nargs="+", metavar="PATH", help="a folder or a file")
    add_encoding_argument(build)
    add_glob_arguments(build)
    build.add_argument(
        "--out", type=Path, metavar="PATH", help="default: the cache, where --corpus FOLDER finds it"
    )
    build.add_argument(
        "--fields", metavar="NAMES", help="of CSV, XLSX and JSONL records, such as title,body (default: all)"
    )

    questions = add_subcommand(
        actions, "questions", "have a teacher model write questions with answers, to train and evaluate on"
    )
    add_corpus_arguments(questions, raw=False)
    add = questions.add_argument
    add("--count", metavar="N", type=positive_int, help=f"to keep (default: {COUNT})")
    add("--test-share", metavar="SHARE", type=share, help=f"to hold out, by document (default: {TEST_SHARE})")
    add("--seed", metavar="S", type=int, help="of the passages that are drawn (default: 0)")
    add("--out-dir", metavar="DIR", type=Path, default=Path("runs/questions"), help="default: %(default)s")
    add("--resume", action="store_true", help="carry on a run, or add to it with a higher --count")
    add("--parallel", metavar="N", type=positive_int, help="attempts in flight (default: suits the teacher)")
    add_teacher_arguments(questions, "--teacher", "--model")


def run(args: argparse.Namespace) -> int:
    return {"download": _download, "build": _build, "questions": _questions}[args.action](args)


def _download(args: argparse.Namespace) -> int:
    print(download_wiki18(args.out, archive=args.archive))
    return 0


def _build(args: argparse.Namespace) -> int:
    fields = [name.strip() for name in (args.fields or "").split(",") if name.strip()]
    build = build_corpus(args.sources, args.out, fields, **pick(args, "encoding", "exclude", "include"))
    report_build(build, args.sources, in_full=True)
    print(args.out or build.corpus)
    return 0


def _questions(args: argparse.Namespace) -> int:
    options = pick(args, "count", "test_share", "seed", "parallel", "resume")
    summary = make_questions(
        args.corpus, args.out_dir, **options, **teacher_options(args), **reading_options(args)
    )
    print(_table(summary))
    for split, name in FILES.items():
        print(f"{args.out_dir / name}: {summary[split]}")
    if not summary["kept"]:
        _log.warning("no question was kept; %s gives each reason", args.out_dir / ATTEMPTS)
        return 1
    best = args.out_dir / FILES["test" if summary["test"] else "train"]
    corpus = corpus_words(args)
    _log.info("to score a model on them: grepseek eval %s", shlex.join(["--input", str(best), *corpus]))
    return 0


def _table(summary: dict[str, Any]) -> str:
    lines = [f"{'type':<12}  attempts    kept  dropped"]
    for name, row in (summary["types"] | {"all": summary}).items():
        drops = ", ".join(f"{reason} {count}" for reason, count in row["dropped"].items())
        lines.append(f"{name:<12}  {row['attempts']:>8}  {row['kept']:>6}  {drops}".rstrip())
    return "\n".join(lines)

"""`grepseek corpus questions`: questions with answers, from any corpus."""

import argparse
import logging
import shlex
from pathlib import Path
from typing import Any

from grepseek.cli.options import add_corpus_arguments, corpus_words, positive_int, reading_options, share
from grepseek.cli.teacher_options import add_teacher_arguments, teacher_options
from grepseek.training import ATTEMPTS, COUNT, FILES, TEST_SHARE, make_questions

_log = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_corpus_arguments(parser, raw=False)
    add = parser.add_argument
    add("--count", metavar="N", type=positive_int, help=f"to keep (default: {COUNT})")
    add("--test-share", metavar="SHARE", type=share, help=f"to hold out, by document (default: {TEST_SHARE})")
    add("--seed", metavar="S", type=int, help="of the passages that are drawn (default: 0)")
    add("--out-dir", metavar="DIR", type=Path, default=Path("runs/questions"), help="default: %(default)s")
    add("--resume", action="store_true", help="carry on a run, or add to it with a higher --count")
    add("--parallel", metavar="N", type=positive_int, help="attempts in flight (default: suits the teacher)")
    add_teacher_arguments(
        parser, "teacher (default: the model in your config file)", ("--teacher", "--model")
    )


def run(args: argparse.Namespace) -> int:
    summary = make_questions(
        args.corpus,
        args.out_dir,
        **teacher_options(args),
        count=args.count,
        test_share=args.test_share,
        seed=args.seed,
        parallel=args.parallel,
        resume=args.resume,
        **reading_options(args),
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

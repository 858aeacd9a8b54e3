"""`grepseek train adapt`: train on a corpus that has no questions."""

import argparse
import logging
import shlex
from pathlib import Path

from grepseek.cli.options import add_corpus_arguments, corpus_words, positive_int, reading_options
from grepseek.cli.teacher_options import add_teacher_arguments, teacher_options
from grepseek.models import DEFAULT_MODEL
from grepseek.training import COUNT, RECIPE, train_adapt

_VERDICTS = {
    "improved": "The model improved.",
    "no clear change": "The model did not clearly improve: a change of this size could be chance.",
    "worse": "The model did not improve: it got worse. Keep the one that you started with.",
}
_log = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_corpus_arguments(parser, raw=False)
    add = parser.add_argument
    add("--count", metavar="N", type=positive_int, help=f"questions to make (default: {COUNT})")
    add("--model", metavar="NAME", help=f"the model to train (default: {DEFAULT_MODEL}, or the recipe's)")
    add("--recipe", help=f"cpu, lora, or a TOML file (default: {RECIPE})")
    add("--set", metavar="KEY=VALUE", action="append", default=[], help="change a setting of the recipe")
    add("--out-dir", metavar="DIR", type=Path, default=Path("runs/adapt"), help="default: %(default)s")
    add("--resume", action="store_true", help="carry on from wherever the run stopped")
    add("--parallel", metavar="N", type=positive_int, help="requests to the teacher in flight")
    add_teacher_arguments(parser, "teacher (default: the model in your config file)", ("--teacher",))


def run(args: argparse.Namespace) -> int:
    summary = train_adapt(
        args.corpus,
        args.out_dir,
        **teacher_options(args),
        count=args.count,
        parallel=args.parallel,
        model=args.model,
        recipe=args.recipe,
        overrides=args.set,
        resume=args.resume,
        **reading_options(args),
    )
    low, high = summary["f1_change_interval"]
    print(f"F1 on {summary['questions']} model-written questions about held-out documents")
    print(f"before  {summary['f1_before']:.3f}\nafter   {summary['f1_after']:.3f}")
    print(f"change  {summary['f1_change']:+.3f} (95% interval {low:+.3f} to {high:+.3f})")
    print(_VERDICTS[summary["verdict"]])
    print(f"model   {summary['model']}\nreport  {summary['report']}")
    corpus = corpus_words(args)
    _log.info("to try it: grepseek ask QUESTION %s", shlex.join(["--model", summary["model"], *corpus]))
    return 0

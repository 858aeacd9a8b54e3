"""`grepseek train adapt | sft | grpo | check`: train a search agent."""

import argparse
import json
import logging
import shlex
from dataclasses import asdict
from pathlib import Path
from typing import Any

from grepseek.base import needs_extra
from grepseek.cli.options import (
    SEVERAL_PATHS,
    add_corpus_arguments,
    add_subcommand,
    corpus_words,
    open_searcher,
    pick,
    positive_int,
    reading_options,
)
from grepseek.cli.options.agent import add_mode_arguments, given_system_prompt
from grepseek.cli.options.model import add_teacher_arguments, teacher_options
from grepseek.models import DEFAULT_MODEL
from grepseek.runs import BENCHMARKS, Questions, benchmark_sets
from grepseek.training import (
    BUILT_IN_RECIPES,
    COUNT,
    RECIPE,
    Choices,
    is_first_process,
    preview_grpo,
    preview_sft,
    train_adapt,
    train_grpo,
    train_sft,
)

_VERDICTS = {
    "improved": "The model improved.",
    "no clear change": "The model did not clearly improve: a change of this size could be chance.",
    "worse": "The model did not improve: it got worse. Keep the one that you started with.",
}
_log = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    stages = parser.add_subparsers(title="stages", metavar="STAGE", dest="stage", required=True)

    adapt = add_subcommand(
        stages,
        "adapt",
        "with no questions of your own: make some, train on them, and compare before and after",
    )
    add_corpus_arguments(adapt, raw=False)
    add = adapt.add_argument
    add("--count", metavar="N", type=positive_int, help=f"questions to make (default: {COUNT})")
    add("--model", metavar="NAME", help=f"the model to train (default: {DEFAULT_MODEL}, or the recipe's)")
    add("--recipe", help=f"cpu, lora, or a TOML file (default: {RECIPE})")
    add("--set", metavar="KEY=VALUE", action="append", default=[], help="change a setting of the recipe")
    add("--out-dir", metavar="DIR", type=Path, default=Path("runs/adapt"), help="default: %(default)s")
    add("--resume", action="store_true", help="carry on from wherever the run stopped")
    add("--parallel", metavar="N", type=positive_int, help="requests to the teacher in flight")
    add_teacher_arguments(adapt, "--teacher")

    sft = add_subcommand(stages, "sft", "imitate the conversations of a cold start")
    add = sft.add_argument
    add(
        "--input",
        metavar="PATH",
        required=True,
        help="a cold start's folder, Parquet or JSONL",
        **SEVERAL_PATHS,
    )
    add("--model", metavar="NAME", help="a Hugging Face chat model or folder (default: the recipe's)")
    _add_shared_arguments(sft, "the data's")

    grpo = add_subcommand(stages, "grpo", "learn from the rewards of the model's own searches")
    source = grpo.add_mutually_exclusive_group(required=True)
    source.add_argument(
        "--input", metavar="FILE", help="questions with gold answers, as for eval", **SEVERAL_PATHS
    )
    source.add_argument("--datasets", metavar="NAMES", help=f"train splits, from {','.join(BENCHMARKS)}")
    add = grpo.add_argument
    add("--model", metavar="NAME", required=True, help="where to start, usually an SFT run's model folder")
    add_corpus_arguments(grpo, raw=False)
    add("--backend", choices=("trl", "verl"), default="trl", help="verl spans GPUs and nodes (default: trl)")
    _add_shared_arguments(grpo, "as the model was trained")

    check = add_subcommand(
        stages, "check", "test this machine's GPU on a tiny random model, with no download"
    )
    check.add_argument("--cpu", action="store_true", help="run the checks even if there is no GPU")


def _add_shared_arguments(parser: argparse.ArgumentParser, inherited: str) -> None:
    add = parser.add_argument
    add("--recipe", required=True, help=f"{', '.join(BUILT_IN_RECIPES)}, or a TOML file")
    add("--set", metavar="KEY=VALUE", action="append", default=[], help="change a setting of the recipe")
    add("--system-prompt", metavar="FILE", type=Path, help=f"default: the recipe's, or else {inherited}")
    add_mode_arguments(parser, default=inherited)
    add("--out-dir", metavar="DIR", type=Path, help="default: runs/sft or runs/grpo")
    add("--resume", action="store_true", help="carry on from the last checkpoint")
    add("--dry-run", action="store_true", help="print the resolved settings, and load no model")


def run(args: argparse.Namespace) -> int:
    if args.stage == "adapt":
        return _adapt(args)
    if args.stage == "check":
        with needs_extra("train", "Training"):
            from grepseek.training import check_training
        for line in check_training(allow_cpu=args.cpu):
            print(line, flush=True)
        return 0
    choices = Choices(
        out_dir=args.out_dir or Path("runs", args.stage),
        overrides=args.set,
        system_prompt=given_system_prompt(args),
        **pick(args, "recipe", "assist", "resume"),
    )
    data = args.input or benchmark_sets(args.datasets, "train")
    if args.dry_run:
        print(json.dumps(_preview(args, data, choices), indent=2))
        return 0
    if args.stage == "sft":
        model = train_sft(args.input, model=args.model, **asdict(choices))
    else:
        options = {"backend": args.backend, **reading_options(args)}
        model = train_grpo(args.corpus, data, model=args.model, **options, **asdict(choices))
    if is_first_process():
        _log.info("to try it: grepseek ask QUESTION --model %s", shlex.quote(str(model)))
        print(model)
    return 0


def _preview(args: argparse.Namespace, data: Questions, choices: Choices) -> dict[str, Any]:
    if args.stage == "sft":
        return preview_sft(args.input, args.model, choices)
    with open_searcher(args) as searcher:
        return preview_grpo(searcher, data, args.model, args.backend, choices, args.encoding)


def _adapt(args: argparse.Namespace) -> int:
    options = pick(args, "count", "parallel", "model", "recipe", "resume")
    summary = train_adapt(
        args.corpus,
        args.out_dir,
        overrides=args.set,
        **options,
        **teacher_options(args),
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

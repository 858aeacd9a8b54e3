"""`grepseek train adapt | sft | grpo | check`: train a search agent."""

import argparse
import json
import logging
import shlex
from dataclasses import asdict
from pathlib import Path
from typing import Any

from grepseek.agent import read_system_prompt
from grepseek.base import needs_extra
from grepseek.cli import adapt
from grepseek.cli.model_options import add_mode_arguments
from grepseek.cli.options import add_corpus_arguments, open_searcher, reading_options
from grepseek.runs import BENCHMARKS, Questions, benchmark_sets
from grepseek.training import (
    BUILT_IN_RECIPES,
    Choices,
    is_first_process,
    preview_grpo,
    preview_sft,
    train_grpo,
    train_sft,
)

_log = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    stages = parser.add_subparsers(title="stages", metavar="STAGE", dest="stage", required=True)
    files: dict[str, Any] = {"type": Path, "nargs": "+", "action": "extend"}

    summary = "with no questions of your own: make some, train on them, and compare before and after"
    adapt.add_arguments(stages.add_parser("adapt", help=summary, description=summary, allow_abbrev=False))

    summary = "imitate the conversations of a cold start"
    sft = stages.add_parser("sft", help=summary, description=summary, allow_abbrev=False)
    add = sft.add_argument
    add("--input", metavar="PATH", required=True, help="a cold start's folder, Parquet or JSONL", **files)
    add("--model", metavar="NAME", help="a Hugging Face chat model or folder (default: the recipe's)")
    _add_shared_arguments(sft, "the data's")

    summary = "learn from the rewards of the model's own searches"
    grpo = stages.add_parser("grpo", help=summary, description=summary, allow_abbrev=False)
    source = grpo.add_mutually_exclusive_group(required=True)
    source.add_argument("--input", metavar="FILE", help="questions with gold answers, as for eval", **files)
    source.add_argument("--datasets", metavar="NAMES", help=f"train splits, from {','.join(BENCHMARKS)}")
    add = grpo.add_argument
    add("--model", metavar="NAME", required=True, help="where to start, usually an SFT run's model folder")
    add_corpus_arguments(grpo, raw=False)
    add("--backend", choices=("trl", "verl"), default="trl", help="verl spans GPUs and nodes (default: trl)")
    _add_shared_arguments(grpo, "as the model was trained")

    summary = "test this machine's GPU on a tiny random model, with no download"
    check = stages.add_parser("check", help=summary, description=summary, allow_abbrev=False)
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
        return adapt.run(args)
    if args.stage == "check":
        with needs_extra("train", "Training"):
            from grepseek.training import check_training
        for line in check_training(allow_cpu=args.cpu):
            print(line, flush=True)
        return 0
    choices = Choices(
        out_dir=args.out_dir or Path("runs", args.stage),
        recipe=args.recipe,
        overrides=args.set,
        system_prompt=None if args.system_prompt is None else read_system_prompt(args.system_prompt),
        assist=args.assist,
        resume=args.resume,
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

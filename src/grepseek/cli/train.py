"""`grepseek train sft | grpo`: train a search agent."""

import argparse
import json
import logging
import shlex
from pathlib import Path
from typing import Any

from grepseek.cli.model_options import add_mode_arguments, read_system_prompt
from grepseek.cli.options import add_corpus_arguments, open_searcher
from grepseek.errors import GrepSeekError, needs_extra
from grepseek.runs.benchmarks import BENCHMARKS, benchmark_names, load_benchmark
from grepseek.runs.questions import Question, read_questions
from grepseek.training.grpo_data import with_prompt_and_mode
from grepseek.training.recipe import BUILT_IN_RECIPES, Recipe, load_recipe
from grepseek.training.run import MODEL, Stage, is_first_process, model_name, resolved_settings
from grepseek.training.sft_data import read_conversations, settings_of
from grepseek.training.verl_backend.config import hydra_overrides

_log = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    stages = parser.add_subparsers(title="stages", metavar="STAGE", dest="stage", required=True)
    files: dict[str, Any] = {"type": Path, "nargs": "+", "action": "extend"}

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
    add_corpus_arguments(grpo)
    add("--backend", choices=("trl", "verl"), default="trl", help="verl spans GPUs and nodes (default: trl)")
    _add_shared_arguments(grpo, "as the model was trained")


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
    args.out_dir = args.out_dir or Path("runs", args.stage)
    recipe = load_recipe(args.recipe, args.set)
    if args.system_prompt is not None:
        recipe = recipe.with_episode(system_prompt=read_system_prompt(args.system_prompt))
    if args.assist is not None:
        recipe = recipe.with_episode(assist=args.assist)
    (_sft if args.stage == "sft" else _grpo)(args, recipe)
    if is_first_process() and not args.dry_run:
        _log.info("to try it: grepseek ask QUESTION --model %s", shlex.quote(str(args.out_dir / MODEL)))
        print(args.out_dir / MODEL)
    return 0


def _sft(args: argparse.Namespace, recipe: Recipe) -> None:
    model = model_name(args.model or recipe.sft.model)
    conversations = read_conversations(args.input)
    recipe = recipe.with_episode(**settings_of(conversations, recipe.episode))
    if args.dry_run:
        _show(recipe, "sft", model=model, conversations=len(conversations))
        return
    with needs_extra("train", "Training"):
        from grepseek.training.sft import train_sft
    train_sft(recipe, model, conversations, args.out_dir, resume=args.resume)


def _grpo(args: argparse.Namespace, recipe: Recipe) -> None:
    model = model_name(args.model)
    questions = _questions(args)
    if args.raw:
        raise GrepSeekError("training needs passages: leave out --raw")
    with open_searcher(args, long_running=args.backend == "trl" and not args.dry_run) as searcher:
        recipe = with_prompt_and_mode(recipe, model, searcher)
        facts = {"model": model, "questions": len(questions)}
        if args.backend == "trl" and args.dry_run:
            _show(recipe, "grpo", **facts)
        elif args.backend == "trl":
            with needs_extra("train", "Training"):
                from grepseek.training.grpo import train_grpo
            train_grpo(recipe, model, questions, searcher, args.out_dir, resume=args.resume)
        elif args.dry_run:
            _show(recipe, "verl", **facts, hydra_overrides=hydra_overrides(recipe, model, args.out_dir))
        else:
            with needs_extra("verl", "--backend verl"):
                from grepseek.training.verl_backend.launch import train_with_verl
            options = {"sketch": not args.no_sketch, "resume": args.resume}
            train_with_verl(recipe, model, questions, args.corpus, args.out_dir, **options)


def _questions(args: argparse.Namespace) -> list[Question]:
    if args.input:
        questions = [question for path in args.input for question in read_questions(path)]
    else:
        names = benchmark_names(args.datasets)
        questions = [question for name in names for question in load_benchmark(name, "train")]
    if not any(question.golden_answers for question in questions):
        raise GrepSeekError("none of the questions has a gold answer, so there is nothing to reward")
    return questions


def _show(recipe: Recipe, stage: Stage, **facts: Any) -> None:
    print(json.dumps(facts | resolved_settings(recipe, stage), indent=2))

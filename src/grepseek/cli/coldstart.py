"""`grepseek coldstart`: verified search trajectories to fine-tune on."""

import argparse
import logging
import shlex
from pathlib import Path
from typing import Any

from grepseek.base import GrepSeekError, printable
from grepseek.cli.options import (
    SEVERAL_PATHS,
    add_corpus_arguments,
    pick,
    positive_int,
    reading_options,
    share,
)
from grepseek.cli.options.agent import given_system_prompt
from grepseek.cli.options.model import add_teacher_arguments, teacher_options
from grepseek.models import DEFAULTS
from grepseek.runs import benchmark_sets
from grepseek.training import HEAD, PARALLEL_ALONE, PARALLEL_PER_SERVER, RECOVERY_SHARE, TRACES, cold_start

_log = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    questions = parser.add_argument_group("questions")
    source = questions.add_mutually_exclusive_group(required=True)
    source.add_argument("--input", metavar="FILE", help="questions with gold answers", **SEVERAL_PATHS)
    source.add_argument("--datasets", metavar="NAMES", help="benchmarks' train splits, such as nq,hotpotqa")
    questions.add_argument("--sample", metavar="N", type=positive_int, help="draw N of each set at random")
    add_corpus_arguments(parser, raw=False)

    add = parser.add_argument_group("run").add_argument
    add("--tutor", choices=("llm", "labels"), required=True, help="a teacher model, or the questions' labels")
    add("--out-dir", metavar="DIR", type=Path, default=Path("runs/coldstart"), help="default: %(default)s")
    add("--resume", action="store_true", help="carry on a run, and retry the questions that failed")
    add(
        "--recovery-share",
        metavar="SHARE",
        type=share,
        help=f"of trajectories that recover from an empty search (default: {RECOVERY_SHARE}; assisted 0)",
    )
    add("--seed", metavar="S", type=int, help="of the sample and the wording (default: 0)")
    add(
        "--parallel",
        metavar="N",
        type=positive_int,
        help=f"questions in flight (default: {PARALLEL_PER_SERVER} a server, or {PARALLEL_ALONE})",
    )

    add = parser.add_argument_group("the agent that is being taught").add_argument
    add(
        "--assist",
        action="store_true",
        default=None,
        help="use assisted search (default: exact, as in the paper)",
    )
    add(
        "--brief",
        action="store_true",
        default=None,
        help="spend as few tokens as possible, for a tiny model (use it with --assist)",
    )
    add("--system-prompt", metavar="FILE", type=Path, help="use this text in place of ours")
    add("--tokenizer", metavar="NAME", help="to measure tool output with (default: 4 characters a token)")
    for flag, default, meaning in (
        ("--head", HEAD, "lines that a command keeps"),
        ("--tool-max-tokens", DEFAULTS.tool_max_tokens, "tokens of a command's output"),
        ("--max-assistant-turns", DEFAULTS.max_turns, "turns for a question"),
        ("--context-tokens", DEFAULTS.context_tokens, "tokens in a trajectory"),
    ):
        add(flag, metavar="N", type=positive_int, help=f"{meaning} (default: {default})")

    add_teacher_arguments(parser, "--teacher", "--model", title="teacher, for --tutor llm")


def run(args: argparse.Namespace) -> int:
    if args.tutor == "llm" and not (args.base_url or args.teacher):
        raise GrepSeekError(
            "--tutor llm needs a teacher: give --teacher PROVIDER:NAME or --base-url, or use --tutor labels"
        )
    if args.tutor == "labels" and (args.base_url or args.teacher or args.extra_body):
        raise GrepSeekError("--tutor labels uses no teacher: leave its options out, or use --tutor llm")
    summary = cold_start(
        args.corpus,
        args.input or benchmark_sets(args.datasets, "train"),
        args.out_dir,
        system_prompt=given_system_prompt(args),
        max_turns=args.max_assistant_turns,
        **pick(args, "assist", "brief", "tokenizer", "head", "tool_max_tokens", "context_tokens"),
        **pick(args, "recovery_share", "sample", "seed", "parallel", "resume"),
        **teacher_options(args),
        **reading_options(args),
    )
    print(printable(_table(summary)))
    if not summary["kept"]:
        _log.warning("no trajectory was kept; %s gives each reason", args.out_dir / TRACES)
        return 1
    _log.info("to read the trajectories: grepseek report %s", shlex.quote(str(args.out_dir)))
    return 0


def _table(summary: dict[str, Any]) -> str:
    rows = summary["sets"] | ({"all": summary} if len(summary["sets"]) > 1 else {})
    width = max(map(len, ["set", *rows]))
    lines = [f"{'set':<{width}}  questions    kept   yield  dropped"]
    for name, row in rows.items():
        drops = ", ".join(f"{reason} {count}" for reason, count in row["dropped"].items())
        counts = f"{row['questions']:>9}  {row['kept']:>6}  {row['yield']:>6.1%}"
        lines.append(f"{name:<{width}}  {counts}  {drops}".rstrip())
    lines.append(
        f"train {summary['train']}, validation {summary['validation']}; recoveries {summary['recoveries']}, "
        f"yes/no {summary['yes_no']}, non-ASCII answers {summary['non_ascii_answers']}"
    )
    return "\n".join(lines)

"""`grepseek eval`: answer and score the paper's benchmarks, or a file of questions."""

import argparse
import logging
import shlex
from pathlib import Path

from grepseek.base import GrepSeekError, ModelError, printable
from grepseek.cli.options import (
    SEVERAL_PATHS,
    add_corpus_arguments,
    add_rerank_argument,
    open_searcher,
    pick,
    positive_int,
    whole_number_type,
)
from grepseek.cli.options.agent import add_mode_arguments, add_model_arguments, build_agent
from grepseek.cli.options.model import base_urls, chosen_model
from grepseek.corpus import WIKI18_FILE, default_wiki18_path
from grepseek.evaluation import evaluate, read_scores
from grepseek.models import SERVED_NAME, SERVED_PORT, Model
from grepseek.runs import BENCHMARKS, benchmark_sets, question_sets

_count = whole_number_type("a whole number from 0 up")
_log = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Every flag may also be spelled with underscores, as in --out_dir."
    questions = parser.add_argument_group("questions")
    source = questions.add_mutually_exclusive_group(required=True)
    source.add_argument(
        "--input",
        metavar="FILE",
        help="JSONL, JSON, CSV, or text with one question a line; each file is a set",
        **SEVERAL_PATHS,
    )
    source.add_argument("--datasets", metavar="NAMES", help=f"all, or some of {','.join(BENCHMARKS)}")
    add = questions.add_argument
    add("--split", help="of the benchmarks (default: the paper's)")
    add("--cache-dir", metavar="DIR", help="for the benchmarks (default: Hugging Face's cache)")
    add("--offset", metavar="N", type=_count, default=0, help="skip the first N of each set")
    add("--limit", metavar="N", type=positive_int, help="then keep the next N")
    add("--sample", metavar="N", type=positive_int, help="then draw N of those at random")
    add("--seed", metavar="S", type=_count, default=0, help="of the sample (default: %(default)s)")

    add = parser.add_argument_group("run").add_argument
    add("--out-dir", metavar="DIR", type=Path, default=Path("runs/eval"), help="default: %(default)s")
    add("--resume", action="store_true", help="carry on a run, and retry the questions that failed")
    add("--no-eval", action="store_true", help="do not score, even with gold answers")
    add(
        "--parallel",
        metavar="N",
        type=positive_int,
        help="questions in flight (default: 64 a server, fewer on a desktop, 1 for a GGUF file or a folder)",
    )
    add("--host", help="with --port, another way to give --base-url (default: 127.0.0.1)")
    add("--port", type=positive_int, help=f"default: {SERVED_PORT}, where serve-model listens")
    add_corpus_arguments(parser, default="wiki-18, from `grepseek corpus download`")
    parser.add_argument("--corpus-dir", metavar="DIR", type=Path, help=f"a folder with {WIKI18_FILE}")
    add_mode_arguments(parser, default="as the model was trained, or else --exact, as in the paper")
    add_rerank_argument(parser, default="off, except for the default model and those trained from it")
    add_model_arguments(parser, several_servers=True)

    # The authors' spelling. argparse has no public way to add an alias that stays out of the help.
    flags = parser._option_string_actions
    flags.update({"--" + flag[2:].replace("-", "_"): flags[flag] for flag in flags if flag[:2] == "--"})


def run(args: argparse.Namespace) -> int:
    args.corpus = _corpus(args)
    if args.input and args.split:
        raise GrepSeekError("--split applies to --datasets, not to --input")
    questions = args.input or benchmark_sets(args.datasets, args.split, cache=args.cache_dir)
    sets = question_sets(questions, encoding=args.encoding)
    with open_searcher(args, long_running=True) as searcher:
        agent = build_agent(args, searcher, lambda: _model(args))
        _log.info("%s searches %s; rows go to %s", agent.settings.model, ", ".join(args.corpus), args.out_dir)
        options = pick(args, "offset", "limit", "sample", "seed", "parallel", "resume")
        evaluate(agent, sets, args.out_dir, score=not args.no_eval, **options)
    print(printable(read_scores(args.out_dir).table()))
    _log.info("to read the trajectories: grepseek report %s", shlex.quote(str(args.out_dir)))
    return 0


def _corpus(args: argparse.Namespace) -> list[str]:
    if args.corpus is not None:
        if args.corpus_dir is not None:
            raise GrepSeekError("give --corpus or --corpus-dir, not both")
        return list(args.corpus)
    path = default_wiki18_path() if args.corpus_dir is None else args.corpus_dir / WIKI18_FILE
    if not path.exists():
        raise GrepSeekError(
            f"there is no corpus at {path}: get wiki-18 with `grepseek corpus download`, or give --corpus"
        )
    return [str(path)]


def _model(args: argparse.Namespace) -> Model:
    if args.base_url:
        return chosen_model(args, base_urls(args))
    if not (args.host or args.port or args.model == SERVED_NAME or (args.datasets and args.model is None)):
        return chosen_model(args, None)
    try:
        return chosen_model(args, f"http://{args.host or '127.0.0.1'}:{args.port or SERVED_PORT}/v1")
    except ModelError as error:
        raise GrepSeekError(f"{error}. Start one with `grepseek serve-model`, or give --base-url") from error

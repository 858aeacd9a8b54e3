"""`grepseek eval`: answer and score the paper's benchmarks, or a file of questions."""

import argparse
import logging
import resource
import shlex
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from grepseek.agent.model import Model, ModelError
from grepseek.agent.released import SERVED_NAME, SERVED_PORT
from grepseek.agent.server_pool import ServerPool
from grepseek.cli.model_options import add_mode_arguments, add_model_arguments, build_agent, open_model
from grepseek.cli.options import add_corpus_arguments, open_searcher, positive_int
from grepseek.cli.transcript import printable
from grepseek.corpus import wiki18
from grepseek.errors import GrepSeekError
from grepseek.evaluation.runner import FAILURES, QuestionSet, evaluate
from grepseek.runs.benchmarks import BENCHMARKS, benchmark_names, load_benchmark
from grepseek.runs.questions import Question, read_questions, select_questions

_PARALLEL_PER_SERVER = 64
_MAX_PARALLEL = 4096
_RECORDED = ("temperature", "top_p", "max_tokens_per_turn", "tokenizer", "offset", "limit", "sample", "seed")
_log = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Every flag may also be spelled with underscores, as in --out_dir."
    questions = parser.add_argument_group("questions")
    source = questions.add_mutually_exclusive_group(required=True)
    source.add_argument(
        "--input",
        metavar="FILE",
        type=Path,
        nargs="+",
        action="extend",
        help="JSONL, JSON, CSV, or text with one question a line; each file is a set",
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
        help=f"questions in flight (default: {_PARALLEL_PER_SERVER} a server, or up to 16 in this process)",
    )
    add("--host", help="with --port, another way to give --base-url (default: 127.0.0.1)")
    add("--port", type=positive_int, help=f"default: {SERVED_PORT}, where serve-model listens")
    add_corpus_arguments(parser, default="wiki-18, from `grepseek corpus download`")
    parser.add_argument("--corpus-dir", metavar="DIR", type=Path, help=f"a folder with {wiki18.FILE_NAME}")
    add_mode_arguments(parser, default="as the model was trained, or else --exact, as in the paper")
    add_model_arguments(parser, several_servers=True)

    # The reference's spelling. argparse has no public way to add an alias that stays out of the help.
    flags = parser._option_string_actions
    flags.update({"--" + flag[2:].replace("-", "_"): flags[flag] for flag in flags if flag[:2] == "--"})


def run(args: argparse.Namespace) -> int:
    args.corpus = _corpus(args)
    urls = _server_urls(args)
    parallel = args.parallel or _PARALLEL_PER_SERVER * len(urls)
    if parallel > _MAX_PARALLEL:
        raise GrepSeekError(f"--parallel is at most {_MAX_PARALLEL}")
    sets = _question_sets(args)
    _allow_many_connections()
    with open_searcher(args, long_running=True) as searcher:
        model = _model(args, urls)
        agent = build_agent(args, searcher, assist=False, model=model)
        name = getattr(model, "name", args.model)
        _log.info("%s", printable(f"{name} searches {args.corpus}; rows go to {args.out_dir}"))
        try:
            scores = evaluate(
                agent,
                sets,
                args.out_dir,
                settings={"model": name, **{key: getattr(args, key) for key in _RECORDED}},
                parallel=parallel or getattr(model, "batch_size", 1),
                score=not args.no_eval,
                resume=args.resume,
            )
        except GrepSeekError as error:
            raise GrepSeekError(printable(str(error))) from error
    print(printable(scores.table()))
    if failed := sum(scores.stop_reasons[reason] for reason in FAILURES):
        _log.warning("warning: failures left %d questions unanswered; --resume asks them again", failed)
    _log.info("to read the trajectories: grepseek report %s", shlex.quote(str(args.out_dir)))
    return 0


def _count(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 0 up")
    return int(text)


def _corpus(args: argparse.Namespace) -> str:
    if args.corpus is not None:
        if args.corpus_dir is not None:
            raise GrepSeekError("give --corpus or --corpus-dir, not both")
        return str(args.corpus)
    path = wiki18.default_path() if args.corpus_dir is None else args.corpus_dir / wiki18.FILE_NAME
    if not path.exists():
        raise GrepSeekError(
            f"there is no corpus at {path}: get wiki-18 with `grepseek corpus download`, or give --corpus"
        )
    return str(path)


def _server_urls(args: argparse.Namespace) -> list[str]:
    """None at all means a model in this process."""
    if args.base_url:
        return [url.strip() for urls in args.base_url for url in urls.split(",")]
    if args.host or args.port or args.model == SERVED_NAME or (args.datasets and args.model is None):
        return [f"http://{args.host or '127.0.0.1'}:{args.port or SERVED_PORT}/v1"]
    return []


def _model(args: argparse.Namespace, urls: list[str]) -> Model:
    if not urls:
        return open_model(args, None)
    try:
        servers = [open_model(args, url) for url in urls]
    except ModelError as error:
        hint = "" if args.base_url else ". Start one with `grepseek serve-model`, or give --base-url"
        raise GrepSeekError(printable(f"{error}{hint}")) from error
    return servers[0] if len(servers) == 1 else ServerPool(servers)


def _question_sets(args: argparse.Namespace) -> list[QuestionSet]:
    def chosen(name: str, questions: list[Question], split: str | None = None) -> QuestionSet:
        kept = select_questions(
            questions, offset=args.offset, limit=args.limit, sample=args.sample, seed=args.seed
        )
        if not kept:
            raise GrepSeekError(
                f"--offset {args.offset} leaves none of the {len(questions)} questions in {name}"
            )
        # A benchmark's metadata holds whole passages, which are of no use here.
        return QuestionSet(name, [replace(question, metadata={}) for question in kept], split)

    if args.input:
        if args.split:
            raise GrepSeekError("--split applies to --datasets, not to --input")
        return [chosen(name, read_questions(path)) for name, path in _named(args.input).items()]
    splits = {name: args.split or BENCHMARKS[name].split for name in benchmark_names(args.datasets)}
    return [
        chosen(name, load_benchmark(name, split, cache=args.cache_dir), split)
        for name, split in splits.items()
    ]


def _named(paths: list[Path]) -> dict[str, Path]:
    """A set is called by its file's stem, or as in "nq-dev" by its folder too where stems are the same."""
    stems = [path.stem.lstrip(".") or "questions" for path in paths]
    named = {
        stem if stems.count(stem) == 1 else f"{path.absolute().parent.name}-{stem}": path
        for stem, path in zip(stems, paths, strict=True)
    }
    if len(named) < len(paths):
        raise GrepSeekError("two --input files have the same name and the same folder name; rename one")
    return named


def _allow_many_connections() -> None:
    """Each question in flight holds a socket, and the usual limit on open files is 256 or 1,024."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = 65536 if hard == resource.RLIM_INFINITY else min(hard, 65536)
    with suppress(ValueError):  # macOS has a lower ceiling than the one that it reports.
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))

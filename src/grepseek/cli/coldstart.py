"""`grepseek coldstart`: verified search trajectories to fine-tune on."""

import argparse
import json
import logging
import shlex
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from grepseek.agent.episode import Rules
from grepseek.agent.model import TEMPERATURE
from grepseek.agent.prompt import default_system_prompt
from grepseek.cli.model_options import load_tokenizer, read_system_prompt
from grepseek.cli.options import add_corpus_arguments, open_searcher, positive_int
from grepseek.cli.printable import printable
from grepseek.errors import GrepSeekError
from grepseek.runs.benchmarks import benchmark_names, load_benchmark
from grepseek.runs.questions import Question, read_questions, select_questions
from grepseek.training.coldstart.environment import Environment
from grepseek.training.coldstart.export import TRACES
from grepseek.training.coldstart.labels.metadata import Labels
from grepseek.training.coldstart.labels.tutor import LabelTutor
from grepseek.training.coldstart.outcome import Reason, Tutor
from grepseek.training.coldstart.run import ColdStart

if TYPE_CHECKING:
    from grepseek.training.coldstart.llm.teacher import Teacher

_PAPER = Rules()
_PARALLEL_ALONE = 2
_PARALLEL_PER_SERVER = 32
_MAX_PARALLEL = 512
_RECOVERY_SHARE = 0.1
_log = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    questions = parser.add_argument_group("questions")
    source = questions.add_mutually_exclusive_group(required=True)
    source.add_argument(
        "--input", metavar="FILE", type=Path, nargs="+", action="extend", help="questions with gold answers"
    )
    source.add_argument("--datasets", metavar="NAMES", help="benchmarks' train splits, such as nq,hotpotqa")
    questions.add_argument("--sample", metavar="N", type=positive_int, help="draw N of each set at random")
    add_corpus_arguments(parser)

    add = parser.add_argument_group("run").add_argument
    add("--tutor", choices=("llm", "labels"), required=True, help="a teacher model, or the questions' labels")
    add("--out-dir", metavar="DIR", type=Path, default=Path("runs/coldstart"), help="default: %(default)s")
    add("--resume", action="store_true", help="carry on a run, and retry the questions that failed")
    add(
        "--recovery-share",
        metavar="SHARE",
        type=_share,
        help=f"of trajectories that recover from an empty search (default: {_RECOVERY_SHARE}; assisted 0)",
    )
    add(
        "--seed",
        metavar="S",
        type=int,
        default=0,
        help="of the sample and the wording (default: %(default)s)",
    )
    add(
        "--parallel",
        metavar="N",
        type=positive_int,
        help=f"questions in flight (default: {_PARALLEL_PER_SERVER} a server, or {_PARALLEL_ALONE})",
    )

    add = parser.add_argument_group("the agent that is being taught").add_argument
    add("--assist", action="store_true", help="use assisted search (default: exact, as in the paper)")
    add(
        "--brief",
        action="store_true",
        help="with --assist, spend as few tokens as possible, for a tiny model",
    )
    add("--system-prompt", metavar="FILE", type=Path, help="use this text in place of ours")
    add("--tokenizer", metavar="NAME", help="to measure tool output with (default: 4 characters a token)")
    for flag, default, meaning in (
        ("--head", 5, "lines that a command keeps"),
        ("--tool-max-tokens", _PAPER.tool_max_tokens, "tokens of a command's output"),
        ("--max-assistant-turns", _PAPER.max_turns, "turns for a question"),
        ("--context-tokens", _PAPER.context_tokens, "tokens in a trajectory"),
    ):
        add(flag, metavar="N", type=positive_int, default=default, help=f"{meaning} (default: %(default)s)")

    add = parser.add_argument_group("teacher, for --tutor llm").add_argument
    add(
        "--base-url",
        metavar="URL",
        action="append",
        help="an OpenAI-compatible server; repeat it to use several",
    )
    add("--model", metavar="NAME", help="the model's name on the server (default: the one it serves)")
    add("--api-key", metavar="KEY", help="the server's key (default: $OPENAI_API_KEY)")
    add(
        "--extra-body",
        metavar="JSON",
        type=_json_object,
        default={},
        help=f'fields for every request, such as {{"max_tokens": 512, "temperature": {TEMPERATURE}}}',
    )


def run(args: argparse.Namespace) -> int:
    urls = [url.strip() for urls in args.base_url or () for url in urls.split(",")]
    if args.raw:
        raise GrepSeekError("a cold start needs passages: leave out --raw")
    if args.tutor == "llm" and not urls:
        raise GrepSeekError("--tutor llm needs a teacher: give --base-url, or use --tutor labels")
    if args.tutor == "labels" and (urls or args.model or args.extra_body):
        raise GrepSeekError("--tutor labels uses no teacher: leave its options out, or use --tutor llm")
    if args.brief and not args.assist:
        raise GrepSeekError("--brief relies on assisted search to rank and loosen its commands: add --assist")
    parallel = args.parallel or _PARALLEL_PER_SERVER * len(urls) or _PARALLEL_ALONE
    if parallel > _MAX_PARALLEL:
        raise GrepSeekError(f"--parallel is at most {_MAX_PARALLEL}")
    if args.max_assistant_turns < 2:
        raise GrepSeekError("--max-assistant-turns must be at least 2: one to search, and one to answer")
    if args.recovery_share is None:
        args.recovery_share = 0.0 if args.assist else _RECOVERY_SHARE
    elif args.recovery_share and args.assist:
        _log.warning("warning: assisted search loosens a search that would be empty, so few will recover")
    prompt = None if args.system_prompt is None else read_system_prompt(args.system_prompt)
    tokenizer = None if args.tokenizer is None else load_tokenizer(args.tokenizer)
    sets = _question_sets(args)
    if args.tutor == "labels":
        _note_missing_labels(sets)
    rules = Rules(
        max_turns=args.max_assistant_turns,
        tool_max_tokens=args.tool_max_tokens,
        context_tokens=args.context_tokens,
        assist=args.assist,
        brief=args.brief,
    )
    with open_searcher(args, long_running=True) as searcher:
        prompt = prompt or default_system_prompt(searcher, rules)
        environment = Environment(searcher, rules, prompt, args.head, tokenizer)
        settings: dict[str, Any] = {"tokenizer": args.tokenizer}
        tutor: Tutor = LabelTutor(environment, args.seed)
        try:
            if urls:
                from grepseek.training.coldstart.llm.tutor import ModelTutor

                teacher = _teacher(args, urls)
                tutor = ModelTutor(teacher, environment)
                settings |= {"model": teacher.name, "extra_body": args.extra_body}
            summary = ColdStart(tutor, environment, args.recovery_share, args.seed).run(
                sets, args.out_dir, settings=settings, parallel=parallel, resume=args.resume
            )
        except GrepSeekError as error:
            raise GrepSeekError(printable(str(error))) from error
    print(printable(_table(summary)))
    traces = args.out_dir / TRACES
    if failed := summary["dropped"].get(Reason.FAILURE):
        _log.warning("warning: %d questions failed (see %s); --resume retries them", failed, traces)
    if not summary["kept"]:
        _log.warning("no trajectory was kept; %s gives each reason", traces)
        return 1
    _log.info("to read the trajectories: grepseek report %s", shlex.quote(str(args.out_dir)))
    return 0


def _teacher(args: argparse.Namespace, urls: list[str]) -> "Teacher":
    from grepseek.agent.server_model import ServerModel
    from grepseek.training.coldstart.llm.teacher import Teacher

    return Teacher(
        [ServerModel(url, args.model, api_key=args.api_key, extra_body=args.extra_body) for url in urls]
    )


def _question_sets(args: argparse.Namespace) -> dict[str, list[Question]]:
    if args.input:
        sets = {str(path): read_questions(path) for path in args.input}
    else:
        sets = {name: load_benchmark(name, "train") for name in benchmark_names(args.datasets)}
    for name, questions in sets.items():
        if not any(question.golden_answers for question in questions):
            raise GrepSeekError(f"{name} has no gold answers; give them as 'golden_answers' or 'answer'")
    # Many sets number their rows alike. An id that two share gets its set's position in front.
    uses = Counter(question.id for questions in sets.values() for question in questions)
    return {
        name: [
            question if uses[question.id] == 1 else replace(question, id=f"{number}:{question.id}")
            for question in select_questions(questions, sample=args.sample, seed=args.seed)
        ]
        for number, (name, questions) in enumerate(sets.items(), 1)
    }


def _note_missing_labels(sets: dict[str, list[Question]]) -> None:
    """Labels in a layout that is not read would otherwise cost every multi-hop question in silence."""
    for name, questions in sets.items():
        labels = (Labels.of(question) for question in questions if question.golden_answers)
        if not any(each.titles or each.steps for each in labels):
            note = "has no supporting titles or decomposition in 'metadata', so each question gets one hop"
            _log.info("%s %s", printable(name), note)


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


def _share(text: str) -> float:
    try:
        if 0 <= float(text) <= 1:
            return float(text)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"{text!r} is not a number from 0 to 1")


def _json_object(text: str) -> dict[str, Any]:
    try:
        if isinstance(value := json.loads(text), dict):
            return value
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"{text!r} is not a JSON object")

"""`grepseek ask`: answer one question, showing the searches."""

import argparse
import json
import sys

from grepseek.agent.default_model import DEFAULT_MODEL
from grepseek.agent.sources import NO_SOURCE, citation
from grepseek.agent.trajectory import Source, StopReason, Trajectory
from grepseek.cli.model_options import add_mode_arguments, add_model_arguments, build_agent
from grepseek.cli.options import add_corpus_arguments, open_searcher
from grepseek.cli.transcript import Transcript, printable
from grepseek.corpus.demo import DEMO_CORPUS
from grepseek.errors import GrepSeekError

_SOURCES_SHOWN = 5
_REMEDIES = {
    StopReason.MAX_TURNS: "--max-assistant-turns allows more",
    StopReason.MALFORMED_TURN: "a stronger model, or another --system-prompt, may keep to the format",
    StopReason.CONTEXT_OVERFLOW: "a lower --tool-max-tokens leaves more room",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("question", metavar="QUESTION", type=_question)
    add_corpus_arguments(parser, default="a small bundled corpus of general knowledge")
    add_mode_arguments(parser, default="as the model was trained, or else --assist")
    parser.add_argument(
        "--json", action="store_true", help="print the trajectory as a row of predictions.jsonl"
    )
    add_model_arguments(parser)


def run(args: argparse.Namespace) -> int:
    transcript = Transcript()
    if args.corpus is None:
        args.corpus = DEMO_CORPUS
        transcript.line(
            "Searching the bundled, model-written demo corpus. Give your own with --corpus.", "dim"
        )
    with open_searcher(args) as searcher:
        agent = build_agent(args, searcher, assist=True)
        if getattr(agent.model, "name", None) == DEFAULT_MODEL:
            transcript.line(
                "This is a tiny model (135M), and often wrong. Use a strong one with --base-url or --model.",
                "dim",
            )
        trajectory = agent.ask(args.question, on_turn=transcript.show)

    if args.json:
        print(json.dumps(trajectory.to_row()))
    elif trajectory.answer:
        encoding = sys.stdout.encoding
        print(printable(trajectory.answer).encode(encoding, "backslashreplace").decode(encoding))
    if trajectory.answer:
        sys.stdout.flush()
        _show_sources(trajectory.sources or [], transcript)
        return 0
    reason = printable(f"no answer ({trajectory.stop_reason}): {_explanation(trajectory)}")
    if trajectory.stop_reason in (StopReason.MODEL_ERROR, StopReason.SEARCH_ERROR, StopReason.EXCEPTION):
        raise GrepSeekError(reason)
    transcript.line(f"grepseek: {reason}")
    return 1


def _show_sources(sources: list[Source], transcript: Transcript) -> None:
    if not sources:
        transcript.line(NO_SOURCE, "yellow")
        return
    transcript.line("Sources:", "bold")
    for source in sources[:_SOURCES_SHOWN]:
        transcript.line(f"  {citation(source)}")
    if len(sources) > _SOURCES_SHOWN:
        transcript.line(f"  and {len(sources) - _SOURCES_SHOWN} more, which --json lists", "dim")


def _explanation(trajectory: Trajectory) -> str:
    if trajectory.stop_reason is StopReason.ANSWER:
        return "the model left its answer empty"
    cause = trajectory.error or f"the model used all {len(trajectory.assistant_turns)} of its turns"
    remedy = _REMEDIES.get(trajectory.stop_reason)
    return f"{cause.rstrip('.')}; {remedy}" if remedy else cause


def _question(text: str) -> str:
    if not text.strip():
        raise argparse.ArgumentTypeError("the question is empty")
    try:
        text.encode()
    except UnicodeEncodeError:
        raise argparse.ArgumentTypeError("the question is not valid UTF-8") from None
    return text.strip()

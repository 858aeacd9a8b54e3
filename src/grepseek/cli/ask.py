"""`grepseek ask`: answer one question, showing the searches."""

import argparse
import json

from grepseek.agent import FAILURES, Agent, Trajectory, advice_on, why_no_answer
from grepseek.base import GrepSeekError
from grepseek.cli.options import borrow_searcher
from grepseek.cli.options.agent import add_agent_arguments, build_agent
from grepseek.cli.printing import write
from grepseek.cli.printing.sources import show_no_answer, show_sources
from grepseek.cli.printing.transcript import Transcript
from grepseek.corpus import DEMO_CORPUS
from grepseek.models import DEFAULT_MODEL, Settings, keep_last_model
from grepseek.runtime import retry_encoders


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("question", metavar="QUESTION", type=question)
    parser.add_argument(
        "--cite", action="store_true", default=None, help="answer in sentences that cite their passages"
    )
    parser.add_argument(
        "--json", action="store_true", help="print the trajectory as a row of predictions.jsonl"
    )
    add_agent_arguments(parser)


def run(args: argparse.Namespace) -> int:
    transcript = Transcript()
    default_to_demo(args, transcript)
    if args.kept is not None:
        keep_last_model()
    retry_encoders()  # The resident process may remember a failure whose cause is gone.
    with borrow_searcher(args) as searcher:
        agent = build_agent(args, searcher, cite=args.cite, defaults=Settings(assist=True, rerank=True))
        warn_if_tiny(agent, transcript)
        trajectory = agent.ask(args.question, on_turn=transcript.show)

    if args.json:
        print(json.dumps(trajectory.to_row()))
    elif trajectory.answer:
        write(f"{trajectory.answer}\n")
    if trajectory.answer:
        if not (args.json and agent.settings.cite):
            show_sources(trajectory, transcript, cited=agent.settings.cite)
        advise(agent, trajectory, transcript)
        return 0
    if trajectory.stop_reason in FAILURES:
        raise GrepSeekError(why_no_answer(trajectory))
    show_no_answer(trajectory, transcript)
    advise(agent, trajectory, transcript)
    return 1


def default_to_demo(args: argparse.Namespace, transcript: Transcript) -> None:
    if args.corpus is None:
        args.corpus = [str(DEMO_CORPUS)]
        transcript.line(
            "Searching the bundled, model-written demo corpus. Give your own with --corpus.", "dim"
        )


def warn_if_tiny(agent: Agent, transcript: Transcript) -> None:
    if agent.settings.model == DEFAULT_MODEL:
        advice = "Use a strong one with --model ollama:NAME, --model openai:NAME or --base-url."
        transcript.line(f"This is a tiny model (135M), which can only quote. {advice}", "dim")


def advise(agent: Agent, trajectory: Trajectory, transcript: Transcript) -> None:
    if advice := advice_on(trajectory, agent.settings.model):
        transcript.line(advice, "yellow")


def question(text: str) -> str:
    if not text.strip():
        raise argparse.ArgumentTypeError("the question is empty")
    try:
        text.encode()
    except UnicodeEncodeError:
        raise argparse.ArgumentTypeError("the question is not valid UTF-8") from None
    return text.strip()

"""`grepseek chat`: questions and follow-ups, with each answer shown as it is written."""

import argparse
import sys
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain

from grepseek.agent import FAILURES, Agent, Trajectory
from grepseek.base import CHAT_HISTORY, GrepSeekError, cache_dir
from grepseek.cli.ask import advise, default_to_demo, question, warn_if_tiny
from grepseek.cli.options import open_searcher
from grepseek.cli.options.agent import add_agent_arguments, build_agent
from grepseek.cli.printing.passages import NOTHING_FOUND, show_passages
from grepseek.cli.printing.sources import show_no_answer, show_sources
from grepseek.cli.printing.transcript import LiveTranscript
from grepseek.corpus import find
from grepseek.models import Settings

_KEYS = (
    "/find WORDS shows passages without asking the model, /new forgets the conversation, "
    "Ctrl-C stops an answer, and Ctrl-D or /exit leaves."
)
_QUESTIONS_KEPT = 1000


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = _KEYS
    parser.add_argument("question", metavar="QUESTION", type=question, nargs="?", help="the first question")
    parser.add_argument("--no-cite", action="store_true", help="give short answers, as ask does")
    add_agent_arguments(parser)


def run(args: argparse.Namespace) -> int:
    transcript = LiveTranscript()
    default_to_demo(args, transcript)
    history: list[Trajectory] = []
    tokens = status = 0
    with open_searcher(args, long_running=True, watch=True) as searcher:
        agent = build_agent(
            args, searcher, defaults=Settings(assist=True, rerank=True, cite=not args.no_cite)
        )
        warn_if_tiny(agent, transcript)
        if not agent.follows_up:
            transcript.line("This model is asked each question on its own, without the earlier ones.", "dim")
        if sys.stdin.isatty():
            transcript.line(f"Ask {agent.settings.model} about {', '.join(args.corpus)}. {_KEYS}", "dim")
        for line in chain([args.question] if args.question else [], _typed_lines()):
            if line.lower() in ("/exit", "/quit", "exit", "quit"):
                break
            if line == "/new":
                history.clear()
            elif line.startswith("/find "):
                _find(agent, line.removeprefix("/find "), args, transcript)
            elif line.startswith("/") and line[1:].isalpha():
                transcript.line(_KEYS, "dim")
            elif trajectory := _answer(agent, line, history if agent.follows_up else [], transcript):
                history.append(trajectory)
                tokens += trajectory.prompt_tokens + trajectory.completion_tokens
                transcript.line(_usage(trajectory, tokens), "dim")
                status = 2 if trajectory.stop_reason in FAILURES else 0
    return status


def _answer(
    agent: Agent, text: str, history: list[Trajectory], transcript: LiveTranscript
) -> Trajectory | None:
    transcript.shows_answers = agent.streams_answer
    try:
        trajectory = agent.ask(text, history=history, on_turn=transcript.show, on_text=transcript.show_text)
    except KeyboardInterrupt:
        transcript.end_turn()
        transcript.line("Stopped. The conversation goes on without that question.", "yellow")
        return None
    transcript.end_turn()
    if trajectory.answer:
        transcript.show_answer(trajectory.answer)
        show_sources(trajectory, transcript, cited=agent.settings.cite)
    else:
        show_no_answer(trajectory, transcript)
    advise(agent, trajectory, transcript)
    return trajectory


def _find(agent: Agent, words: str, args: argparse.Namespace, transcript: LiveTranscript) -> None:
    try:
        if passages := find(agent.corpus, words, rerank=args.rerank is not False):
            show_passages(passages, words, args.corpus)
        else:
            transcript.line(NOTHING_FOUND, "yellow")
    except GrepSeekError as error:
        transcript.line(f"grepseek: {error}", "yellow")
    except KeyboardInterrupt:
        transcript.line("Stopped.", "yellow")


def _usage(trajectory: Trajectory, total: int) -> str:
    read, written = trajectory.prompt_tokens, trajectory.completion_tokens
    tokens = f"{read:,} tokens in, {written:,} out; {total:,} in this chat" if read else "tokens not counted"
    return f"({tokens}; {trajectory.total_time_s:.1f} s)"


def _typed_lines() -> Iterator[str]:
    """At a terminal, lines can be edited, and those of earlier chats recalled."""
    if not sys.stdin.isatty():
        yield from filter(None, (line.decode("utf-8-sig", "replace").strip() for line in sys.stdin.buffer))
        return
    import readline

    recalled = cache_dir() / CHAT_HISTORY
    readline.set_history_length(_QUESTIONS_KEPT)
    with suppress(OSError):
        readline.read_history_file(recalled)
    while True:
        try:
            line = input("\n> " if sys.stdout.isatty() else "").encode(errors="replace").decode().strip()
        except KeyboardInterrupt:
            print("\nCtrl-D leaves.", file=sys.stderr)
            continue
        except EOFError:
            print(file=sys.stderr)
            return
        with suppress(OSError):
            recalled.parent.mkdir(parents=True, exist_ok=True)
            recalled.touch(mode=0o600)
            readline.write_history_file(recalled)
        if line:
            yield line

"""The options of every command that runs an agent, and the agent that they describe."""

import argparse
import math
from collections.abc import Callable
from functools import partial
from pathlib import Path

from grepseek.agent import Agent, read_system_prompt
from grepseek.cli.options import (
    add_corpus_arguments,
    add_rerank_argument,
    argument_type,
    pick,
    positive_float,
    positive_int,
)
from grepseek.cli.options.model import add_request_arguments, chosen_model
from grepseek.models import (
    DEFAULT_MODEL,
    DEFAULTS,
    PAPER_TEMPERATURE,
    DefaultModelChoice,
    Model,
    Settings,
    check_can_search,
    default_choice,
    load_tokenizer,
)
from grepseek.search import OpenCorpus

_temperature = argument_type("a number from 0 up", float, lambda number: 0 <= number < math.inf)


def add_agent_arguments(parser: argparse.ArgumentParser, *, raw: bool = True) -> None:
    add_corpus_arguments(parser, default="a small bundled corpus of general knowledge", raw=raw)
    add_mode_arguments(parser, default="as the model was trained, or else --assist")
    add_rerank_argument(parser, default="on")
    add_model_arguments(parser)


def add_model_arguments(parser: argparse.ArgumentParser, *, several_servers: bool = False) -> None:
    """With `several_servers`, `--base-url` may be repeated and gives a list."""
    model = parser.add_argument_group("model")
    add = model.add_argument
    add(
        "--base-url",
        metavar="URL",
        action="append" if several_servers else "store",
        help="an OpenAI-compatible server, such as http://127.0.0.1:8000/v1"
        + ("; repeat it to use several" if several_servers else ""),
    )
    add(
        "--model",
        metavar="NAME",
        help="openai:NAME, anthropic:NAME, gemini:NAME, openrouter:NAME, ollama:NAME or lmstudio:NAME; "
        "a model's name at --base-url; or a GGUF file, Hub repository or folder to run on this machine "
        f"(default: $GREPSEEK_MODEL, your config file's, or else {DEFAULT_MODEL})",
    )
    add_request_arguments(model)
    add(
        "--tool-format",
        choices=("text", "native", "json"),
        help="calls as tags in the text, as the server's function calls, or as JSON that the server enforces "
        "(default: what suits the model)",
    )
    add(
        "--think",
        action=argparse.BooleanOptionalAction,
        help="have a model that can reason before each turn do so (default: not in Ollama or llama.cpp)",
    )
    add(
        "--device",
        help="where a model on this machine runs, such as cpu or cuda (default: a GPU if one can be used)",
    )
    add("--system-prompt", metavar="FILE", type=Path, help="use this text in place of ours")
    add(
        "--dialect",
        choices=("general", "paper"),
        help="give the model every help, or only what a trained one expects "
        "(default: general if it cites or is assisted, unless GrepSeek trained it or it has --system-prompt)",
    )
    add(
        "--brief",
        action=argparse.BooleanOptionalAction,
        help="show the model only a command's output and any fault (default: as it was trained)",
    )
    add(
        "--tokenizer",
        metavar="NAME",
        help="a Hugging Face name, folder or tokenizer.json to measure tool output with "
        "(default: the model's if known, or else 4 characters a token)",
    )
    add(
        "--temperature",
        metavar="T",
        type=_temperature,
        help=f"default: the model's or the server's own; {PAPER_TEMPERATURE} in eval and in this process",
    )
    add("--top-p", metavar="P", type=_probability, help="default: the model's or the server's own")

    limits = parser.add_argument_group("limits")
    for flag, default, meaning in (
        ("--max-assistant-turns", DEFAULTS.max_turns, "turns for a question"),
        ("--tool-max-tokens", DEFAULTS.tool_max_tokens, "tokens of a command's output"),
        ("--context-tokens", DEFAULTS.context_tokens, "tokens in the model's context"),
    ):
        meaning += f" (default: the model's if known, or else {default})"
        limits.add_argument(flag, metavar="N", type=positive_int, help=meaning)
    limits.add_argument(
        "--max-tokens-per-turn",
        metavar="N",
        type=_cap,
        help="tokens in a turn, or 0 for no cap (default: what suits the model)",
    )
    limits.add_argument(
        "--tool-timeout",
        metavar="SECONDS",
        type=positive_float,
        help=f"time for a command (default: {DEFAULTS.tool_timeout:g})",
    )


def add_mode_arguments(parser: argparse.ArgumentParser, *, default: str) -> None:
    """`args.assist` is None unless one of the two flags is given."""
    add = partial(parser.add_mutually_exclusive_group().add_argument, dest="assist", default=None)
    add("--assist", action="store_true", help="tolerate other spellings and rank the results")
    add("--exact", action="store_false", help=f"give just what rg and grep would print (default: {default})")


def given_system_prompt(args: argparse.Namespace) -> str | None:
    return None if args.system_prompt is None else read_system_prompt(args.system_prompt)


def build_agent(
    args: argparse.Namespace,
    searcher: OpenCorpus,
    model: Callable[[], Model] | None = None,
    *,
    cite: bool | None = None,
    defaults: Settings = DEFAULTS,
) -> Agent:
    """The agent that the options describe. A command that finds its own servers gives `model`."""
    # What can be checked comes first, so that a mistake does not wait for a model to load.
    system_prompt = given_system_prompt(args)
    if args.tokenizer is not None:
        load_tokenizer(args.tokenizer)
    if args.raw and not (model or args.base_url):
        choice = DefaultModelChoice(args.model) if args.model else default_choice()
        check_can_search("" if choice.base_url else choice.model or DEFAULT_MODEL, searcher)
    return Agent(
        searcher,
        model() if model else chosen_model(args, args.base_url),
        cite=cite,
        system_prompt=system_prompt,
        max_turns=args.max_assistant_turns,
        **pick(args, "assist", "rerank", "brief", "dialect", "tool_format", "think", "tokenizer"),
        **pick(args, "tool_max_tokens", "tool_timeout", "context_tokens"),
        **pick(args, "temperature", "top_p", "max_tokens_per_turn"),
        defaults=defaults,
    )


def _cap(text: str) -> int:
    return 0 if text == "0" else positive_int(text)


def _probability(text: str) -> float:
    if (number := positive_float(text)) > 1:
        raise argparse.ArgumentTypeError(f"{text!r} is above 1")
    return number

"""The options that choose a model and set an episode's limits, shared by `ask` and `eval`."""

import argparse
from functools import partial
from pathlib import Path

from tokenizers import Tokenizer

from grepseek.agent.default_model import DEFAULT_MODEL, DEFAULT_TURN_TOKENS, check_can_search, source_of
from grepseek.agent.episode import Rules
from grepseek.agent.loop import Agent
from grepseek.agent.model import TEMPERATURE, Model, usual_temperature
from grepseek.agent.released import is_released, released_system_prompt, released_tokenizer
from grepseek.agent.trained import trained_with
from grepseek.cli.options import positive_float, positive_int
from grepseek.errors import GrepSeekError
from grepseek.hub import hub_file
from grepseek.search.result import Searcher

_PAPER = Rules()


def add_model_arguments(parser: argparse.ArgumentParser, *, several_servers: bool = False) -> None:
    """With `several_servers`, `--base-url` may be repeated and gives a list."""
    model = parser.add_argument_group("model")
    model.add_argument(
        "--base-url",
        metavar="URL",
        action="append" if several_servers else "store",
        help="an OpenAI-compatible server, such as http://127.0.0.1:8000/v1"
        + ("; repeat it to use several" if several_servers else ""),
    )
    model.add_argument(
        "--model",
        metavar="NAME",
        help="the model's name on the server (default: the one it serves); with no server, a Hugging Face "
        f"chat model or folder to run in this process (default: {DEFAULT_MODEL})",
    )
    model.add_argument("--api-key", metavar="KEY", help="the server's key (default: $OPENAI_API_KEY)")
    model.add_argument(
        "--device",
        help=f"where a model in this process runs (default: cuda, or else cpu; cpu for {DEFAULT_MODEL})",
    )
    model.add_argument("--system-prompt", metavar="FILE", type=Path, help="use this text in place of ours")
    model.add_argument(
        "--brief",
        action=argparse.BooleanOptionalAction,
        help="show the model only a command's output and any fault (default: as it was trained)",
    )
    model.add_argument(
        "--tokenizer",
        metavar="NAME",
        help="a Hugging Face name, folder or tokenizer.json to measure tool output with "
        "(default: the model's if known, or else 4 characters a token)",
    )
    model.add_argument(
        "--temperature", metavar="T", type=_temperature, help=f"default: {TEMPERATURE}; 0 for {DEFAULT_MODEL}"
    )
    model.add_argument("--top-p", metavar="P", type=_probability, default=1.0, help="default: %(default)s")

    limits = parser.add_argument_group("limits")
    for flag, default, meaning in (
        ("--max-assistant-turns", _PAPER.max_turns, "turns for a question"),
        ("--tool-max-tokens", _PAPER.tool_max_tokens, "tokens of a command's output"),
        ("--context-tokens", _PAPER.context_tokens, "the context whose end an assisted model is warned of"),
    ):
        meaning += f" (default: the model's if known, or else {default})"
        limits.add_argument(flag, metavar="N", type=positive_int, help=meaning)
    limits.add_argument(
        "--max-tokens-per-turn",
        metavar="N",
        type=_cap,
        help=f"tokens in a turn (default: 0, for no cap; {DEFAULT_TURN_TOKENS} for {DEFAULT_MODEL})",
    )
    limits.add_argument(
        "--tool-timeout",
        metavar="SECONDS",
        type=positive_float,
        default=_PAPER.tool_timeout,
        help="time for a command (default: %(default)s)",
    )


def add_mode_arguments(parser: argparse.ArgumentParser, *, default: str) -> None:
    """`args.assist` is None unless one of the two flags is given."""
    add = partial(parser.add_mutually_exclusive_group().add_argument, dest="assist", default=None)
    add("--assist", action="store_true", help="tolerate other spellings and rank the results")
    add("--exact", action="store_false", help=f"give just what rg and grep would print (default: {default})")


def open_model(args: argparse.Namespace, base_url: str | None) -> Model:
    """The model on the server at `base_url`, or with None the one to run in this process."""
    name = args.model if base_url else args.model or DEFAULT_MODEL
    if args.temperature is None:
        args.temperature = usual_temperature(name)
    sampling = {"temperature": args.temperature, "top_p": args.top_p}
    if base_url is None:
        from grepseek.agent.local_model import LocalModel

        return LocalModel(name, device=args.device, max_tokens=args.max_tokens_per_turn, **sampling)
    from grepseek.agent.server_model import ServerModel

    return ServerModel(
        base_url, name, api_key=args.api_key, max_tokens=args.max_tokens_per_turn or None, **sampling
    )


def build_agent(
    args: argparse.Namespace, searcher: Searcher, *, assist: bool, model: Model | None = None
) -> Agent:
    """The agent that the options describe. A command with several servers passes its own `model`.

    `assist` is the mode for a model that was trained in neither, when no flag chooses one.
    """
    # Files come first, so that a mistyped path does not wait for a model to load.
    system_prompt = None if args.system_prompt is None else read_system_prompt(args.system_prompt)
    tokenizer = None if args.tokenizer is None else load_tokenizer(args.tokenizer)
    if model is None:
        check_can_search(None if args.base_url else args.model or DEFAULT_MODEL, searcher)
        model = open_model(args, args.base_url)
    name = getattr(model, "name", "")
    if is_released(name):
        system_prompt = system_prompt or released_system_prompt()
        if tokenizer is None and getattr(model, "tokenizer", None) is None:
            tokenizer = load_tokenizer(str(released_tokenizer(name)))
    if (trained := trained_with(name)) is not None:
        assist = trained.assist
        if tokenizer is None and getattr(model, "tokenizer", None) is None:
            from grepseek.agent.local.adapter import base_of

            tokenizer = load_tokenizer(base_of(source_of(name)) or name)
    return Agent(
        searcher,
        model,
        assist=assist if args.assist is None else args.assist,
        brief=args.brief,
        system_prompt=system_prompt,
        tokenizer=tokenizer,
        max_turns=args.max_assistant_turns,
        tool_max_tokens=args.tool_max_tokens,
        tool_timeout=args.tool_timeout,
        context_tokens=args.context_tokens,
    )


def read_system_prompt(path: Path) -> str:
    try:
        prompt = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise GrepSeekError(f"cannot read the system prompt {path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise GrepSeekError(f"the system prompt {path} is not UTF-8: save it in that encoding") from error
    if not prompt.strip():
        raise GrepSeekError(f"the system prompt {path} is empty")
    return prompt


def load_tokenizer(name: str) -> Tokenizer:
    """The tokenizer in a file, in a model's folder or under a Hub name."""
    path = Path(name)
    if path.is_dir():
        path /= "tokenizer.json"
    elif not path.exists() and not name.startswith(("/", ".")) and path.suffix != ".json":
        path = hub_file(name, "tokenizer.json", kind="model", remedy="Give --tokenizer a tokenizer.json.")
    try:
        tokenizer = Tokenizer.from_file(str(path))
    except Exception as error:  # The library raises nothing narrower.
        raise GrepSeekError(f"cannot read the tokenizer {path}: {error}") from error
    # A file may carry the settings it was last used with, which would falsify every count.
    tokenizer.no_truncation()
    tokenizer.no_padding()
    return tokenizer


def _cap(text: str) -> int:
    return 0 if text == "0" else positive_int(text)


def _temperature(text: str) -> float:
    try:
        return 0.0 if float(text) == 0 else positive_float(text)
    except (ValueError, argparse.ArgumentTypeError):
        raise argparse.ArgumentTypeError(f"{text!r} is not a number from 0 up") from None


def _probability(text: str) -> float:
    if (number := positive_float(text)) > 1:
        raise argparse.ArgumentTypeError(f"{text!r} is above 1")
    return number

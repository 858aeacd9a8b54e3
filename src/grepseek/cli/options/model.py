"""The options that say where a model is and how to reach it, whether it is an agent's or a teacher."""

import argparse
import json
from collections.abc import Sequence
from typing import Any

from grepseek.cli.options import argument_type, pick, positive_float
from grepseek.models import DEFAULT_REQUEST_TIMEOUT, PAPER_TEMPERATURE, Model, open_model

_json_object = argument_type("a JSON object", json.loads, lambda value: isinstance(value, dict))


def _header(text: str) -> tuple[str, str]:
    name, colon, value = text.partition(":")
    if not (colon and name.strip()):
        # It is not repeated, in case it is a key.
        raise argparse.ArgumentTypeError("a header is written as 'NAME: VALUE'")
    return name.strip(), value.strip()


def add_request_arguments(group: argparse._ArgumentGroup) -> None:
    group.add_argument(
        "--api-key", metavar="KEY", help="default: the provider's variable, such as $OPENAI_API_KEY"
    )
    group.add_argument(
        "--extra-body",
        metavar="JSON",
        type=_json_object,
        help=f'fields for every request, such as {{"max_tokens": 512, "temperature": {PAPER_TEMPERATURE}}}',
    )
    group.add_argument(
        "--header",
        metavar="'NAME: VALUE'",
        type=_header,
        action="append",
        help="a header for every request; repeat it to send several",
    )
    group.add_argument(
        "--request-timeout",
        metavar="SECONDS",
        type=positive_float,
        default=DEFAULT_REQUEST_TIMEOUT,
        help="how long to wait for a server's reply (default: %(default)g)",
    )


def add_teacher_arguments(
    parser: argparse.ArgumentParser,
    *flags: str,
    title: str = "teacher (default: the model in your config file)",
) -> None:
    group = parser.add_argument_group(title)
    add = group.add_argument
    add(
        *flags,
        dest="teacher",
        metavar="NAME",
        help="a provider's model, such as openai:NAME or ollama:NAME, a model's name at --base-url, "
        "or a Hugging Face chat model to run here",
    )
    add(
        "--base-url",
        metavar="URL",
        action="append",
        help="an OpenAI-compatible server; repeat it to use several",
    )
    add_request_arguments(group)


def base_urls(args: argparse.Namespace) -> list[str]:
    """Where `--base-url` may be repeated, each may also be a list with commas."""
    return [url.strip() for urls in args.base_url or () for url in urls.split(",")]


def teacher_options(args: argparse.Namespace) -> dict[str, Any]:
    return {"teacher": args.teacher or None, "base_url": base_urls(args), **_request_options(args)}


def chosen_model(args: argparse.Namespace, base_url: str | Sequence[str] | None) -> Model:
    return open_model(args.model, base_url, device=args.device, **_request_options(args))


def _request_options(args: argparse.Namespace) -> dict[str, Any]:
    return pick(args, "api_key", "extra_body", "request_timeout") | {"headers": dict(args.header or ())}

"""The options that name a teacher model, which several commands share."""

import argparse
import json
from collections.abc import Sequence
from typing import Any

from grepseek.cli.options import positive_float
from grepseek.models import DEFAULT_REQUEST_TIMEOUT, PAPER_TEMPERATURE


def add_teacher_arguments(parser: argparse.ArgumentParser, title: str, flags: Sequence[str]) -> None:
    add = parser.add_argument_group(title).add_argument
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
    add("--api-key", metavar="KEY", help="default: the provider's variable, such as $OPENAI_API_KEY")
    add(
        "--request-timeout",
        metavar="SECONDS",
        type=positive_float,
        default=DEFAULT_REQUEST_TIMEOUT,
        help="how long to wait for a server's reply (default: %(default)g)",
    )
    add(
        "--extra-body",
        metavar="JSON",
        type=_json_object,
        help=f'fields for every request, such as {{"max_tokens": 512, "temperature": {PAPER_TEMPERATURE}}}',
    )


def teacher_options(args: argparse.Namespace) -> dict[str, Any]:
    return {
        "teacher": args.teacher or None,
        "base_url": [url.strip() for urls in args.base_url or () for url in urls.split(",")],
        "api_key": args.api_key,
        "extra_body": args.extra_body,
        "request_timeout": args.request_timeout,
    }


def _json_object(text: str) -> dict[str, Any]:
    try:
        if isinstance(value := json.loads(text), dict):
            return value
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"{text!r} is not a JSON object")

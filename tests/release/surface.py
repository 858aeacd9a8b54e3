"""Looks at grepseek from outside. The inventory is what these functions saw of the release."""

import argparse
import asyncio
import http.client
import inspect
import json
import re
import subprocess
from contextlib import ExitStack, closing, contextmanager
from unittest import mock
from urllib.parse import urlsplit

import grepseek
from tests.release.chat import QUESTION, ChatServer
from tests.release.support import GREPSEEK, INPUTS, child_environment, run

TOKEN = "a-token"
SEARCH = {"command": "rg -F Vantor corpus.jsonl", "timeout": 30, "max_bytes": 1000, "assist": False}


def parameters(function):
    """As in "a, b=, *, c=, **d": the names and kinds, and which have a default, but not what it is."""
    bare = [
        each.replace(annotation=each.empty, default=each.empty if each.default is each.empty else ...)
        for each in inspect.signature(function).parameters.values()
    ]
    return str(inspect.Signature(bare))[1:-1].replace("Ellipsis", "")


@contextmanager
def objects(url):
    """One of each thing that the API hands out, by a label. Instances show attributes that classes do not."""
    with ExitStack() as stack:
        corpus = stack.enter_context(grepseek.Corpus(INPUTS / "corpus.jsonl"))
        model = grepseek.ServerModel(stack.enter_context(ChatServer()).url)
        agent = grepseek.Agent(corpus, model, assist=False)
        trajectory = agent.ask(QUESTION)
        yield {
            "corpus": corpus,
            "client": stack.enter_context(grepseek.connect(url, token=TOKEN)),
            "result": corpus.run(SEARCH["command"]),
            "searcher": grepseek.Searcher,
            "server_model": model,
            "reply": model.reply(trajectory.messages[:2]),
            "agent": agent,
            "agent.rules": agent.rules,
            "trajectory": trajectory,
            "assistant_turn": trajectory.turns[0],
            "tool_turn": trajectory.turns[1],
        }


class _Caught(BaseException):
    pass


def parser_for(words):
    """The parser that `grepseek WORDS` would use. With it, a command line is tried and nothing is run."""

    def catch(parser, *_, **__):
        raise _Caught(parser)

    with mock.patch.object(argparse.ArgumentParser, "parse_known_args", catch):
        try:
            run(*words, "--help")
        except _Caught as caught:
            return caught.args[0]
    raise AssertionError("the command was not parsed by argparse")


@contextmanager
def search_server():
    """The address of `grepseek serve`, which takes its token from the environment."""
    command = [*GREPSEEK, "serve", "--corpus", INPUTS / "corpus.jsonl", "--port", "0"]
    environment = child_environment(GREPSEEK_TOKEN=TOKEN)
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as process:
        try:
            url = process.stdout.readline().strip()
            assert url.startswith("http://127.0.0.1:"), "the server did not print its address"
            yield url
        finally:
            process.kill()


def request(url, route, body=None, *, token=TOKEN):
    """The status and the text of the answer to a route such as "GET /health"."""
    headers = {"Content-Type": "application/json"} | ({"Authorization": f"Bearer {token}"} if token else {})
    with closing(http.client.HTTPConnection(urlsplit(url).netloc, timeout=30)) as connection:
        connection.request(*route.split(), None if body is None else json.dumps(body), headers)
        response = connection.getresponse()
        return response.status, response.read().decode()


def routes(url):
    """The status of each route's answer, and the type of each of its fields."""
    answers = {
        "POST /v1/search": request(url, "POST /v1/search", SEARCH),
        "POST /v1/search, with no command": request(url, "POST /v1/search", {}),
        "POST /v1/search, with no token": request(url, "POST /v1/search", SEARCH, token=None),
        "POST /v1/batch": request(url, "POST /v1/batch", {"searches": [SEARCH]}),
        "GET /health": request(url, "GET /health", token=None),
    }
    return {
        route: {"HTTP": status} | {key: type(value).__name__ for key, value in json.loads(text).items()}
        for route, (status, text) in answers.items()
    }


def metrics(url):
    """Each series and its labels' names, as in "grepseek_searches_total{outcome}"."""
    # A series with labels is listed only once it has been counted.
    routes(url)
    series = re.findall(r"^(\w+)(?:\{(.*)\})? ", request(url, "GET /metrics")[1], re.M)
    labels = {name: ",".join(re.findall(r'(\w+)="', text)) for name, text in series}
    return sorted(f"{name}{{{labels[name]}}}" if labels[name] else name for name in labels)


def mcp_session(notes, calls=()):
    """Each tool's arguments, and the text that each of `calls` gives."""
    from mcp import Client, StdioServerParameters

    async def talk(url):
        arguments = [*GREPSEEK[1:], "mcp", "--corpus", str(notes), "--exact", "--base-url", url]
        server = StdioServerParameters(command=GREPSEEK[0], args=arguments, env=child_environment())
        async with Client(server) as client:
            schemas = {tool.name: tool.input_schema for tool in (await client.list_tools()).tools}
            return schemas, [(await client.call_tool(*call)).content[0].text for call in calls]

    with ChatServer() as chat:
        schemas, texts = asyncio.run(asyncio.wait_for(talk(chat.url), 120))
    tools = {
        name: {"required": sorted(schema.get("required", ()))}
        | {"arguments": {key: value.get("type") for key, value in schema["properties"].items()}}
        for name, schema in schemas.items()
    }
    return tools, texts

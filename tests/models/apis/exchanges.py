"""What every API's tests ask for, and a server that gives them a list of responses."""

import json
from contextlib import contextmanager

from grepseek import open_model
from grepseek.models.formats.wire import call_element
from grepseek.models.model import Request
from grepseek.models.settings import Settings
from tests.scripted import Response, ScriptedServer, failure

QUESTION = [{"role": "system", "content": "Prompt."}, {"role": "user", "content": "Who?"}]
ARGUMENTS = {"command": "rg Utzon"}
CALL = call_element("shell", ARGUMENTS)
TOOLS = [
    {
        "name": name,
        "description": "It searches.",
        "parameters": {"type": "object", "properties": {field: {"type": "string"}}, "required": [field]},
    }
    for name, field in [("find", "words"), ("shell", "command")]
]
# Its fields are not in alphabetical order, and only the schema could make a model write them.
SCHEMA = {
    "type": "object",
    "properties": {"zebra": {"enum": ["stripes"]}, "apple": {"enum": ["pips"]}},
    "required": ["zebra", "apple"],
    "additionalProperties": False,
}


def asking(messages=QUESTION, *, on_text=None, action=None, cancel=None, **settings):
    """A request that offers the tools."""
    return Request(messages, Settings(tool_format="native", **settings), action, on_text, cancel, tools=TOOLS)


def after(reply):
    """The conversation, once each call of the reply has its result."""
    turn = {"role": "assistant", "content": reply.content, "native": reply.message}
    calls = reply.message["tool_calls"]
    return [*QUESTION, turn, *({"role": "tool", "content": "Utzon", "call_id": each["id"]} for each in calls)]


def named_events(events):
    """A stream of an SDK's own events."""
    body = "".join(f"event: {each.type}\ndata: {each.to_json(indent=None)}\n\n" for each in events)
    return Response(200, body.encode(), {"Content-Type": "text/event-stream"})


def json_lines(*pieces):
    return Response(200, "".join(json.dumps(piece) + "\n" for piece in pieces).encode())


@contextmanager
def served(name, path, responses, *, routes=None, pages=None, **options):
    """The model, the bodies that were sent to `path`, and the server. The last response is repeated."""
    sent = []

    def route(body):
        sent.append(body)
        return responses[min(len(sent), len(responses)) - 1]

    routes = {path: route, "/v1/chat/completions": lambda _: failure(404, "Not Found"), **(routes or {})}
    with ScriptedServer([], routes=routes, pages=pages, models=["m"]) as server:
        yield open_model(name, server.url, **options), sent, server

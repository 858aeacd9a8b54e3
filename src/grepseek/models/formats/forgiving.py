"""Reading what a model meant by a turn that slips from the format. RL and the reward's gate never do."""

import json
import re
from contextlib import suppress
from dataclasses import replace

from grepseek.models.formats.wire import TOOL_NAME, ParsedTurn, parse_turn, split_reasoning

_FLAW = "the turn had to be mended"
_COMMAND_KEY = re.compile(r'"(?:command|cmd)"\s*:\s*"')
# The quote that ends the object is sought, since those inside the command may not be escaped.
_COMMAND = re.compile(r'((?:\\.|[^\\]){1,4000}?)"\s*(?:\}|,\s*"\w+"\s*:)', re.S)
_ESCAPE = re.compile(r'\\(?:u[0-9a-fA-F]{4}|["\\/nrt])|(["\\])')
_NAMES_THE_TOOL = re.compile(rf'"(?:name|tool|function)"\s*:\s*"(?:functions\.)?{TOOL_NAME}"')
_FENCED_SEARCH = re.compile(r"```(?:sh|bash|shell|console)?\n(?:\$ )?((?:rg|grep) [^\n]+)\n```\s*$")
_ANSWER = re.compile(r"<answer>(.*?)(?:</answer>|$)", re.S)
_ANNOUNCES_A_SEARCH = re.compile(
    r"\b(?:let me|let's|I will|I'll|I need to|I am going to|I'm going to) (?:\w+ ){0,3}"
    r"(?:search|look|find|check|try|grep)\b[^\n]{0,200}$|:$",
    re.I,
)
_ONLY_OFFERS = re.compile(r"\b(?:if you|would you|should you|let me know|want me to)\b", re.I)


def read_turn(text: str, *, cut_short: bool = False) -> ParsedTurn:
    """As `parse_turn`, but a turn with no action in its place is searched for one."""
    parsed = parse_turn(text)
    if parsed.command is not None:
        # In JSON, the word boundary of a regex is a backspace.
        return replace(parsed, command=parsed.command.replace("\b", r"\b"))
    if parsed.error is None or cut_short:
        return parsed
    reasoning, body = split_reasoning(text)
    if not body:
        # A server's parser puts everything in the reasoning when the model does not close it.
        last_action = max(reasoning.rfind("<tool_call>"), reasoning.rfind("<answer>"))
        if last_action < 0 or not reasoning.endswith(("</tool_call>", "</answer>", "</function>", "}")):
            return parsed
        reasoning, body = reasoning[:last_action].strip(), reasoning[last_action:]
        if (inner := parse_turn(body)).error is None:
            return replace(inner, reasoning=reasoning, flaw=_FLAW)
    if command := _command_in(body):
        return ParsedTurn(reasoning, command=command, flaw=_FLAW)
    if answer := _answer_in(body):
        return ParsedTurn(reasoning, answer=answer, flaw=_FLAW)
    return parsed


def command_in_arguments(arguments: str) -> str | None:
    """The first "command" in text that was meant as JSON, though its backslashes or quotes may be bare."""
    command = None
    with suppress(ValueError, RecursionError, KeyError, TypeError):
        command = json.loads(arguments, strict=False)["command"]
    if command is None and (key := _COMMAND_KEY.search(arguments)):
        value = _COMMAND.match(arguments, key.end())
        written = value[1] if value else ""
        escaped = _ESCAPE.sub(lambda found: f"\\{found[1]}" if found[1] else found[0], written)
        command = json.loads(f'"{escaped}"', strict=False)
    if not isinstance(command, str) or not command.strip():
        return None
    return command.replace("\b", r"\b").encode(errors="replace").decode()


def _command_in(body: str) -> str | None:
    if _NAMES_THE_TOOL.search(body) or ("<tool_call>" in body and '"name"' not in body):
        return command_in_arguments(body)
    fenced = _FENCED_SEARCH.search(body[-4000:])
    # An answer may well end with a command for its reader, but not with one on our corpus.
    return fenced[1] if fenced and "corpus.jsonl" in fenced[1] else None


def _answer_in(body: str) -> str | None:
    if "<tool_call>" in body or "<tool_response>" in body or _NAMES_THE_TOOL.search(body):
        return None
    if tagged := _ANSWER.search(body):
        return tagged[1].strip()
    ending = body[-400:].rpartition("\n")[2]
    is_unfinished = _ANNOUNCES_A_SEARCH.search(ending) and not _ONLY_OFFERS.search(ending)
    return body if re.search(r"\w", body) and not is_unfinished else None

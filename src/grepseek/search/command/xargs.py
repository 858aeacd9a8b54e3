"""The commands that `xargs` would run. The sandbox lets no program start another, so it is never run itself.

Its input only ever becomes operands of a command whose options and script have been read already.
"""

import os
import re
from collections.abc import Iterator
from dataclasses import replace

from grepseek.search.command.options import Invocation, read_options, whole_number
from grepseek.search.command.parsing import FOLDER_PROGRAMS, Refusal, Stage, checked_argv

# Any argument of find can be an action, and the others are the shell's own.
_PROGRAMS = tuple(name for name in FOLDER_PROGRAMS if name not in ("find", "xargs", "cd", "pwd"))
_LONGEST_COMMAND_LINE = 128 << 10
"""GNU's xargs starts another command past this many bytes, which shows in the totals of `wc`."""
_DELIMITERS = {r"\n": "\n", r"\t": "\t", r"\0": "\0"}
_QUOTED = r"""'([^'\n]*)'|"([^"\n]*)"|\\(.?)"""
_WORD = re.compile(rf"""\s*+(?P<item>(?:[^ \t\n'"\\]+|{_QUOTED})*+)(?P<open>['"])?""", re.ASCII | re.DOTALL)
_LINE = re.compile(rf"""\s*+(?P<item>(?:[^\n'"\\]+|{_QUOTED})*+)(?P<open>['"])?""", re.ASCII | re.DOTALL)


def command_of(xargs: Invocation) -> Invocation:
    """What it runs, before any of its input is added. Raises `Refusal`."""
    argv = checked_argv(xargs.operands or ["echo"], _PROGRAMS)
    command = read_options(Stage(argv, None, xargs.errors), xargs.folder)
    counts = xargs.values("max-args")
    if xargs.broken or command.broken or not all(map(whole_number, counts)) or "" in xargs.values("I"):
        raise Refusal("an option of xargs or of its command lacks a proper value.")
    if counts and xargs.has("I"):
        raise Refusal("xargs -I runs a command for each line. Leave out -n.")
    _delimiter(xargs)
    fixed = list(command.option_words)
    if command.program in ("sed", "awk") and not command.has("expression"):
        if not command.operands:
            raise Refusal(f"xargs would take the script of {command.program} from its input. Write it out.")
        fixed.append(command.operands[0])
    if any(mark in word for mark in xargs.values("I")[-1:] for word in fixed):
        raise Refusal("xargs -I cannot put its input into an option or a script. Use it for a file's name.")
    return command


def commands_for(xargs: Invocation, text: bytes) -> tuple[Iterator[Invocation], bytes]:
    """What it runs for this input, which has yet to be checked, and its own complaint if it has one."""
    command, (items, complaint) = command_of(xargs), _items(xargs, os.fsdecode(text))
    if any("\0" in item for item in items):
        raise Refusal("the input of xargs holds a NUL. Use xargs -0.")
    if marks := xargs.values("I"):
        lists = ([word.replace(marks[-1], item) for word in command.operands] for item in items)
    elif items or not (complaint or xargs.has("no-run-if-empty")):
        lists = ([*command.operands, *batch] for batch in _batches(xargs, items))
    else:
        return iter(()), complaint
    return (replace(command, operands=operands) for operands in lists), complaint


def _delimiter(xargs: Invocation) -> str | None:
    given = [
        value or "" if name == "delimiter" else "\0"
        for name, value in xargs.options
        if name in ("null", "delimiter")
    ]
    if not given:
        return None
    if len(os.fsencode(delimiter := _DELIMITERS.get(given[-1], given[-1]))) != 1:
        raise Refusal(r"xargs -d takes one character, or \n, \t or \0.")
    return delimiter


def _items(xargs: Invocation, text: str) -> tuple[list[str], bytes]:
    if delimiter := _delimiter(xargs):
        return text.removesuffix(delimiter).split(delimiter) if text else [], b""
    items: list[str] = []
    for found in (_LINE if xargs.has("I") else _WORD).finditer(text):
        if found["open"]:
            kind = b"single" if found["open"] == "'" else b"double"
            advice = b"by default quotes are special to xargs unless you use the -0 option"
            return items, b"xargs: unmatched %b quote; %b\n" % (kind, advice)
        if found["item"]:
            items.append(re.sub(_QUOTED, r"\1\2\3", found["item"], flags=re.DOTALL))
    return items, b""


def _batches(xargs: Invocation, items: list[str]) -> Iterator[list[str]]:
    most = int(xargs.values("max-args")[-1]) if xargs.has("max-args") else len(items)
    room = left = _LONGEST_COMMAND_LINE - sum(
        len(os.fsencode(word)) + 1 for word in xargs.operands or ["echo"]
    )
    batch: list[str] = []
    for item in items:
        if (size := len(os.fsencode(item)) + 1) > room:
            raise Refusal("an item in the input of xargs is too long for a command.")
        if size > left or len(batch) == most:
            yield batch
            batch, left = [], room
        batch.append(item)
        left -= size
    yield batch

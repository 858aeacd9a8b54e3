"""What to tell the author of a command that had to stay exact, and found nothing."""

import re
from contextlib import suppress

from grepseek._native import HandOver
from grepseek.search.assist.request import is_scope, read_branches
from grepseek.search.command.options import Invocation
from grepseek.search.command.parsing import quote
from grepseek.search.command.sequence import CheckedPipeline
from grepseek.search.engine.filters import read_filter
from grepseek.search.engine.inputs import Input
from grepseek.search.result import CORPUS_NAME, Result

_NOTHING = re.compile(rb"(?:(?:\S+:)? *0\n)*")
_NOT_WORDS = re.compile(r"\\.|\[[^]]*\]|\{[^}]*\}|[.+*?()|^$]")


def advice_if_empty(step: CheckedPipeline, result: Result, why: str) -> str:
    searches = [call for call in step.calls if call.program in ("rg", "grep")]
    search = next((call for call in searches if not is_scope(call)), None)
    return advice(search, why) if search is not None and found_nothing(step, result) else ""


def found_nothing(step: CheckedPipeline, result: Result) -> bool:
    was_quiet = result.exit_code == 0 and step.calls[-1].has("quiet") and step.calls[-1].program != "sed"
    return not (result.stderr or result.truncated or was_quiet) and bool(_NOTHING.fullmatch(result.stdout))


def advice(search: Invocation, why: str) -> str:
    plain = f"rg -F {quote(_subject_of(search) or 'words')} {CORPUS_NAME} | head -n 5"
    return (
        f"A search found nothing. It stayed exact because {why}, so no other spelling was tried. "
        f"To try them, write: {plain}"
    )


def _subject_of(search: Invocation) -> str:
    with suppress(HandOver):
        if branches := read_branches(search, read_filter(search, Input(CORPUS_NAME))):
            return branches[0].texts[0]
    pattern = "".join((search.values("regexp") or search.operands)[:1]).encode(errors="replace").decode()
    return pattern if search.has("fixed-strings") else max(_NOT_WORDS.split(pattern), key=len).strip()

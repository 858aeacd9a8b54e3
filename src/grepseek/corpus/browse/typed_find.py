"""Reading `find "some words"`, which a model types as a command."""

import re
import shlex

from grepseek.search import CORPUS_NAME, MOST_RANKED, PROGRAMS, BestPassages, Refusal, default_top, parse_list

_LIKE_A_COMMAND = rf"^\s*(?:{'|'.join(PROGRAMS)})\s|\s--?[a-zA-Z]|[|<>;]|{re.escape(CORPUS_NAME)}"
_AS_FOR_THE_PROGRAM = r"-|\.?\.?/|\.$|corpus\.jsonl$"
_PER_FILE = re.compile(r"--per[-_]file(?:=|\s+)(0*[1-9][0-9]{0,8})")
_QUOTED = re.compile(rf"""\s*\S+\s+(?:{_PER_FILE.pattern}\s+)?["']""")


def read_find(command: str) -> tuple[str, BestPassages] | None:
    """The words of `find "words" [PATH ...] [--per-file N] [| head -n 3]`, and the rest.

    None for `find . -name x`.
    """
    if "find" not in command:
        return None
    try:
        pipelines = parse_list(command, lambda _: [])
    except Refusal:
        return None
    if len(pipelines) != 1 or pipelines[0].stages[0].argv[0] != "find":
        return None
    (_, *operands), *later = (stage.argv for stage in pipelines[0].stages)
    operands, per_file = _without_per_file(operands)
    if not operands or re.match(_AS_FOR_THE_PROGRAM, operands[0]) or any(one[:1] == "-" for one in operands):
        return None
    is_quoted = _QUOTED.match(command)
    words, paths = (operands[0], operands[1:]) if is_quoted else (" ".join(operands), [])
    named = tuple(path for path in paths if path.removeprefix("./") not in (CORPUS_NAME, "", "."))
    then = " | ".join(map(shlex.join, later))
    asked = BestPassages(default_top(per_file), named, then=then, per_file=per_file)
    return (words, asked) if words.strip() else None


def _without_per_file(operands: list[str]) -> tuple[list[str], int | None]:
    for at in range(len(operands)):
        for end in (at + 1, at + 2):
            if found := _PER_FILE.fullmatch(" ".join(operands[at:end])):
                return operands[:at] + operands[end:], min(int(found[1]), MOST_RANKED)
    return operands, None


def is_plain_words(command: str) -> bool:
    """Whether text that was refused as a command was probably meant for `find`."""
    return bool(command.strip()) and not re.search(_LIKE_A_COMMAND, command)

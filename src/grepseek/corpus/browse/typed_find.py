"""Reading `find "some words"`, which a model types as a command."""

import re
import shlex

from grepseek.search import CORPUS_NAME, PROGRAMS, BestPassages, Refusal, parse_list

_LIKE_A_COMMAND = rf"^\s*(?:{'|'.join(PROGRAMS)})\s|\s--?[a-zA-Z]|[|<>;]|{re.escape(CORPUS_NAME)}"
_AS_FOR_THE_PROGRAM = r"-|\.?\.?/|\.$|corpus\.jsonl$"


def read_find(command: str) -> tuple[str, BestPassages] | None:
    """The words of `find "words" [PATH ...] [| head -n 3]`, and the rest. None for `find . -name x`."""
    if "find" not in command:
        return None
    try:
        pipelines = parse_list(command, lambda _: [])
    except Refusal:
        return None
    if len(pipelines) != 1 or pipelines[0].stages[0].argv[0] != "find":
        return None
    (_, *operands), *later = (stage.argv for stage in pipelines[0].stages)
    if not operands or re.match(_AS_FOR_THE_PROGRAM, operands[0]) or any(one[:1] == "-" for one in operands):
        return None
    is_quoted = command.split(maxsplit=1)[1][0] in "\"'"
    words, paths = (operands[0], operands[1:]) if is_quoted else (" ".join(operands), [])
    named = tuple(path for path in paths if path.removeprefix("./") not in (CORPUS_NAME, "", "."))
    asked = BestPassages(paths=named, then=" | ".join(map(shlex.join, later)))
    return (words, asked) if words.strip() else None


def is_plain_words(command: str) -> bool:
    """Whether text that was refused as a command was probably meant for `find`."""
    return bool(command.strip()) and not re.search(_LIKE_A_COMMAND, command)

"""What a stage reads, in a folder that holds only the corpus, and what the program would call it."""

from dataclasses import dataclass

from grepseek._native import HandOver
from grepseek.search.command.options import Invocation
from grepseek.search.command.rules import file_operands
from grepseek.search.result import CORPUS_NAME

_THE_CORPUS = (CORPUS_NAME, f"./{CORPUS_NAME}")
_KERNEL_PROGRAMS = ("rg", "grep", "head", "wc", "cat", "cut", "sed", "awk", "sort", "uniq", "tail")


@dataclass(frozen=True, slots=True)
class Input:
    name: str
    is_named_file: bool = False
    in_folder: bool = False
    """It was found by searching the folder, so its name comes before each line."""


_STDIN_OF_RG, _STDIN = Input("<stdin>"), Input("(standard input)")
_NAMED = {name: Input(name, is_named_file=True) for name in _THE_CORPUS}


def read_input(call: Invocation, *, first: bool) -> Input:
    """The first stage must read the corpus, and the others their pipe. Raises `HandOver`."""
    if call.program not in _KERNEL_PROGRAMS:
        raise HandOver("the kernel does not have this program")
    files, redirected = file_operands(call), call.stdin is not None
    if len(files) <= 1 and (not redirected or (first and call.stdin in _THE_CORPUS)):
        file = files[0] if files else None
        recursive = call.program == "grep" and call.has("recursive", "dereference-recursive")
        if (redirected or not first) and (file == "-" or (file is None and not recursive)):
            return _STDIN_OF_RG if call.program == "rg" else _STDIN
        if first and file in _NAMED:
            return _NAMED[file]
        if first and file in (None, ".", "./") and (recursive or call.program == "rg"):
            return Input(_THE_CORPUS[file is not None], in_folder=True)
    raise HandOver(f"its input is not just {CORPUS_NAME if first else 'the pipe'}")

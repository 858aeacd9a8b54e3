"""Command text to stages, by POSIX quoting rules. No shell ever sees it."""

import fnmatch
import glob
import re
from collections.abc import Callable
from dataclasses import dataclass

from grepseek.search.result import CORPUS_NAME

LONGEST_COMMAND = 2000
PROGRAMS = (
    "rg",
    "grep",
    "find",
    "sed",
    "awk",
    "head",
    "tail",
    "cat",
    "ls",
    "wc",
    "sort",
    "cut",
    "uniq",
    "tr",
)

_PIECE = re.compile(
    r"""(?P<gap>[ \t]+)
      | (?P<operator>\|[|&]|&&|[|&;<>()`])
      | (?P<bare>[^ \t|&;<>()`'"\\]+)
      | '(?P<single>[^']*)'
      | "(?P<double>(?:[^"\\]|\\.)*)"
      | \\(?P<escaped>.?)""",
    re.VERBOSE | re.DOTALL,
)
_ESCAPE_IN_DOUBLE_QUOTES = re.compile(r'\\([$`"\\])')
_EXPANSION = re.compile(r"""\$[\w{(\['"@*#?$!-]""", re.ASCII)
_BRACES = re.compile(r"\{.*,.*\}|\{(-?\d+\.\.-?\d+|[A-Za-z]\.\.[A-Za-z])(\.\.-?\d+)?\}")
_HOME = re.compile(r"~$|~[^/\0]*/")
_QUOTE_IT = "If it is part of a pattern, put the pattern in quotes."


class Refusal(Exception):
    """A command that will not run. The message tells its author what to write instead."""


@dataclass(frozen=True, slots=True)
class Stage:
    argv: tuple[str, ...]


def quote(text: str) -> str:
    """`text` as one word of a command, in double quotes."""
    return '"' + re.sub(r'(["\\])', r"\\\1", text) + '"'


def expand_to_corpus(pattern: str) -> list[str]:
    """Expand a glob in a folder that holds only the corpus."""
    folder, slash, name = pattern.rpartition("/")
    found = (folder == "." or not slash) and fnmatch.fnmatchcase(CORPUS_NAME, name)
    return [folder + slash + CORPUS_NAME] if found else []


def parse(command: str, expand: Callable[[str], list[str]] = expand_to_corpus) -> list[Stage]:
    """Split a pipeline into stages. Only file globs expand, through `expand`. Raises `Refusal`."""
    command = _one_line(command)
    stages: list[list[str]] = [[]]
    word: list[tuple[str, bool]] = []  # its pieces, and whether each was quoted
    position = 0
    while position < len(command) and (word or command[position] != "#"):
        piece = _PIECE.match(command, position)
        if piece is None:
            raise Refusal(
                f"a {command[position]} quote is never closed. Close it, or put it inside the other kind."
            )
        kind, position = str(piece.lastgroup), piece.end()
        text = piece[kind]
        if kind in ("gap", "operator"):
            stages[-1] += _finish_word(word, expand)
            word = []
            if text == "|":
                stages.append([])
            elif kind == "operator":
                raise Refusal(_advice_for(text))
        elif kind == "bare":
            if "$" in text and _EXPANSION.search(command, piece.start(), position + 1):
                raise Refusal(f"variables and substitutions do not expand here. {_QUOTE_IT}")
            word.append((text, False))
        elif kind == "double":
            word.append((_ESCAPE_IN_DOUBLE_QUOTES.sub(r"\1", text), True))
        else:
            word.append((text or "\\" if kind == "escaped" else text, True))
    stages[-1] += _finish_word(word, expand)
    return [_stage(argv) for argv in stages]


def _one_line(command: str) -> str:
    if len(command) > LONGEST_COMMAND:
        raise Refusal(f"the command is longer than {LONGEST_COMMAND} characters. Search for less at once.")
    command = command.strip("\n")
    if "\n" in command or "\0" in command:
        raise Refusal("the command must be one line of text. Join its stages with |.")
    try:
        command.encode(errors="surrogateescape")
    except UnicodeEncodeError:
        raise Refusal("the command holds half of a surrogate pair. Write the whole character.") from None
    return command


def _advice_for(operator: str) -> str:
    if operator in "<>":
        return (
            f"redirection with {operator} is not available, and errors are shown anyway. "
            f"Leave it out, and name {CORPUS_NAME} as an argument. {_QUOTE_IT}"
        )
    return f"{operator} is not available. Run one pipeline at a time, joined only by |. {_QUOTE_IT}"


def _finish_word(word: list[tuple[str, bool]], expand: Callable[[str], list[str]]) -> list[str]:
    if not word:
        return []
    text = "".join(piece for piece, _ in word)
    unquoted = "".join("\0" if quoted else piece for piece, quoted in word)
    # A shell would expand these, so taking them as text would silently search for something else.
    if _HOME.match(unquoted) or ("{" in unquoted and _BRACES.search(unquoted)):
        raise Refusal(f"{text} does not expand here. {_QUOTE_IT}")
    if "*" in unquoted or "?" in unquoted or "[" in unquoted:
        pattern = "".join(
            glob.escape(piece) if quoted else piece.replace("[^", "[!") for piece, quoted in word
        )
        return expand(pattern) or [text]
    return [text]


def _stage(argv: list[str]) -> Stage:
    if not argv:
        raise Refusal(f'a stage is empty. Write a command such as: rg -F "text" {CORPUS_NAME} | head -n 5')
    if argv[0] not in PROGRAMS:
        raise Refusal(f"{argv[0]!r} is not available. Start each stage with one of: {', '.join(PROGRAMS)}.")
    return Stage(tuple(argv))

"""Command text to stages, by POSIX quoting rules. No shell ever sees it."""

import fnmatch
import glob
import re
from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Literal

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
FOLDER_PROGRAMS = (*PROGRAMS, "nl", "xargs", "cd", "pwd", "echo", "printf", "true")
"""A folder also takes what coding agents send. Models were trained on `PROGRAMS`, so that list stays."""

Errors = Literal["shown", "dropped", "merged"]
"""Where a stage's errors go: to the result's `stderr`, nowhere, or into its own output."""
Expand = Callable[[str], list[str]]

_ALIASES = {"egrep": ["grep", "-E"], "fgrep": ["grep", "-F"]}
_WORD_ENDS = r"(?=[ \t\n|;]|&&|\Z)"
# What can come between words. Most words need no more work than this.
_TOKEN = re.compile(
    rf"""(?:[ \t]|\\\n)*(?:
        (?P<plain>[\w./+-]+){_WORD_ENDS}
      | "(?P<quoted>[^"\\\n]*)"{_WORD_ENDS}
      | (?P<dropped>2>>?[ \t]*/dev/null){_WORD_ENDS}
      | (?P<merged>2>&1){_WORD_ENDS}
      | (?P<input>0?<)(?![<>&(])
      | (?P<operator>\|[|&]?|&&|;|\n|\Z)
      | (?P<comment>\#[^\n]*)
      | (?P<refused>[0-9]*[<>]|&>|[&()`])
      | (?P<word>))""",
    re.VERBOSE,
)
_PIECE = re.compile(
    r"""(?P<bare>[^ \t\n|&;<>()`'"\\]+)
      | '(?P<single>[^']*)'
      | "(?P<double>(?:[^"\\]|\\.)*)"
      | (?P<continued>\\\n)
      | \\(?P<escaped>.?)
      | (?P<unclosed>['"])""",
    re.VERBOSE | re.DOTALL,
)
_ESCAPE_IN_DOUBLE_QUOTES = re.compile(r'\\(?:([$`"\\])|\n)')
# Programs run in this locale anyway.
_C_LOCALE = re.compile(r"(?:LC_ALL|LC_CTYPE|LC_COLLATE|LANG)=(?:C|POSIX)")
_EXPANSION = re.compile(r"""\$[\w{(\['"@*#?$!-]""", re.ASCII)
_BRACES = re.compile(r"\{.*,.*\}|\{(-?\d+\.\.-?\d+|[A-Za-z]\.\.[A-Za-z])(\.\.-?\d+)?\}")
_HOME = re.compile(r"~$|~[^/\0]*/")
_QUOTE_IT = "If it is part of a pattern, put the pattern in quotes."


class Refusal(Exception):
    """A command that will not run. The message tells its author what to write instead."""


@dataclass(slots=True)
class Stage:
    argv: tuple[str, ...]
    stdin: str | None = None
    """The file after `<`."""
    errors: Errors = "shown"


@dataclass(slots=True)
class Pipeline:
    joint: str
    """What joins it to the one before: ";", "&&" or "||". The first has ";"."""
    text: str
    stages: list[Stage]


def quote(text: str) -> str:
    """`text` as one word of a command, in double quotes."""
    return '"' + re.sub(r'(["\\])', r"\\\1", text) + '"'


def expand_to_corpus(pattern: str) -> list[str]:
    """Expand a glob in a folder that holds only the corpus."""
    folder, slash, name = pattern.rpartition("/")
    found = (folder == "." or not slash) and fnmatch.fnmatchcase(CORPUS_NAME, name)
    return [folder + slash + CORPUS_NAME] if found else []


def parse(command: str, expand: Expand = expand_to_corpus) -> list[Stage]:
    """The stages of all of a command's pipelines. Raises `Refusal`."""
    return [stage for pipeline in parse_list(command, expand) for stage in pipeline.stages]


def parse_list(
    command: str, expand: Expand = expand_to_corpus, programs: Collection[str] = PROGRAMS
) -> list[Pipeline]:
    """Split a command into pipelines. Only file globs expand, through `expand`. Raises `Refusal`.

    Quoted text may span lines only if `programs` are those of a folder.
    """
    _check_text(command)
    pipelines: list[Pipeline] = []
    stages: list[Stage] = []
    argv: list[str] = []
    stdin: str | None = None
    errors: Errors = "shown"
    joint, start, position = ";", 0, 0
    while token := _TOKEN.match(command, position):
        kind, position = str(token.lastgroup), token.end()
        text = token[kind]
        if kind in ("plain", "quoted"):
            argv.append(text)
        elif kind == "word":
            words, end = _read_word(command, position, expand, programs)
            argv += words if argv or not _C_LOCALE.fullmatch(command, position, end) else []
            position = end
        elif kind in ("dropped", "merged"):
            errors = "dropped" if kind == "dropped" else "merged"
        elif kind == "input":
            words, position = _read_word(
                command, len(command) - len(command[position:].lstrip(" \t")), expand, programs
            )
            if len(words) != 1 or stdin is not None:
                raise Refusal(f"< needs one file after it, such as {CORPUS_NAME}. {_QUOTE_IT}")
            stdin = words[0]
        elif kind == "refused":
            raise Refusal(_advice_for(text))
        elif kind == "operator":
            is_blank = not argv and stdin is None and errors == "shown"
            if is_blank and not text and pipelines and not stages and joint == ";":
                break
            if is_blank and text == "\n":
                continue
            stages.append(Stage(checked_argv(argv, programs), stdin, "merged" if text == "|&" else errors))
            argv, stdin, errors = [], None, "shown"
            if text not in ("|", "|&"):
                pipelines.append(Pipeline(joint, command[start : token.start(kind)].lstrip(), stages))
                joint, start, stages = text if text in ("&&", "||") else ";", position, []
    return pipelines


def _check_text(command: str) -> None:
    if len(command) > LONGEST_COMMAND:
        raise Refusal(f"the command is longer than {LONGEST_COMMAND} characters. Search for less at once.")
    if "\0" in command:
        raise Refusal("the command holds a NUL character. Leave it out.")
    try:
        command.encode(errors="surrogateescape")
    except UnicodeEncodeError:
        raise Refusal("the command holds half of a surrogate pair. Write the whole character.") from None


def _advice_for(operator: str) -> str:
    if operator[-1] in "<>":
        return (
            f"redirection with {operator} is not available, and the output is shown to you anyway. "
            f"Leave it out. {_QUOTE_IT}"
        )
    return f"{operator} is not available. Join stages with |, and pipelines with ;, && or ||. {_QUOTE_IT}"


def _read_word(
    command: str, position: int, expand: Expand, programs: Collection[str]
) -> tuple[list[str], int]:
    """What the word at `position` expands to, and where it ends."""
    word: list[tuple[str, bool]] = []  # its pieces, and whether each was quoted
    while piece := _PIECE.match(command, position):
        kind, position = str(piece.lastgroup), piece.end()
        text = piece[kind]
        if kind == "unclosed":
            raise Refusal(f"a {text} quote is never closed. Close it, or put it inside the other kind.")
        if (
            kind == "bare"
            and "$" in text
            and _EXPANSION.search(text + command[position:].replace("\\\n", "")[:1])
        ):
            raise Refusal(f"variables and substitutions do not expand here. {_QUOTE_IT}")
        if kind == "double":
            text = _ESCAPE_IN_DOUBLE_QUOTES.sub(r"\1", text)
        if kind != "continued":
            if "\n" in text and not set(programs).issuperset(FOLDER_PROGRAMS):
                raise Refusal("text in quotes must be on one line. For several patterns, give each after -e.")
            word.append((text or "\\" if kind == "escaped" else text, kind != "bare"))
    return _expanded(word, expand) if word else [], position


def _expanded(word: list[tuple[str, bool]], expand: Expand) -> list[str]:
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


def checked_argv(argv: list[str], programs: Collection[str]) -> tuple[str, ...]:
    if not argv:
        raise Refusal(f'a stage is empty. Write a command such as: rg -F "text" {CORPUS_NAME} | head -n 5')
    if argv[0] in _ALIASES:
        return (*_ALIASES[argv[0]], *argv[1:])
    if argv[0] not in programs:
        raise Refusal(f"{argv[0]!r} is not available. Start each stage with one of: {', '.join(programs)}.")
    return tuple(argv)

"""Commands over a corpus of documents, in which its files stand where a shell's would."""

import json
import re
import shlex
from collections.abc import Sequence
from contextlib import suppress

from grepseek.corpus.browse.files import Files
from grepseek.corpus.browse.reading import outline, select
from grepseek.errors import GrepSeekError
from grepseek.search.command import Refusal, Stage, parse
from grepseek.search.options import Invocation, read_options
from grepseek.search.passage import PLACES, Passage
from grepseek.search.result import CORPUS_NAME, DEFAULT_MAX_BYTES, DEFAULT_TIMEOUT, Result, Searcher
from grepseek.search.rules import file_operands

_OWN_COMMAND = re.compile(r"\s*(ls|outline|read)(?:\s+(.*?))?(?:\s*\|\s*(head\b.*))?\s*", re.DOTALL)
_PLACE = re.compile(rf"""\s+(?:--)?({"|".join(PLACES)})s?[\s=]+("[^"]*"|'[^']*'|\S+)$""")
_RECURSION = ("-r", "-R", "--recursive")


class Browser:
    """Lists, outlines, reads and searches the files that a corpus of documents was cut from.

    Args:
        searcher: From `open_corpus`.
        timeout, max_bytes, assist: As for its `run`.

    Example:
        with grepseek.open_corpus("notes") as corpus:
            browser = grepseek.Browser(corpus)
            print(browser.files.names("*.md"), browser.outline("lease.md"))
    """

    def __init__(
        self,
        searcher: Searcher,
        timeout: float = DEFAULT_TIMEOUT,
        max_bytes: int = DEFAULT_MAX_BYTES,
        *,
        assist: bool = False,
    ) -> None:
        self.files = Files(searcher, timeout)
        self._searcher, self._timeout, self._max_bytes, self._assist = searcher, timeout, max_bytes, assist

    def run(self, command: str, paths: Sequence[str] = ()) -> tuple[str, Result]:
        """Run `ls`, `outline`, `read`, or a pipeline that may name files and is confined to `paths`.

        The result comes after the command that it amounts to on corpus.jsonl.
        """
        try:
            if own := _OWN_COMMAND.fullmatch(command):
                return self._run_own(own[1], own[2] or "")
            command = self._on_the_corpus(command, paths)
        except GrepSeekError as error:
            return command, Result(stderr=str(error).encode(errors="replace"), exit_code=2)
        return command, self._searcher.run(
            command, timeout=self._timeout, max_bytes=self._max_bytes, assist=self._assist
        )

    def outline(self, path: str) -> str:
        """A file's headings, each with its place."""
        return outline(self.files.passages(self.files.one_name(path)))

    def read(self, path: str, page: str = "", lines: str = "") -> list[Passage]:
        """The passages of a file, or of a range such as "3" or "40-80" of its pages or lines."""
        return select(self.files.passages(self.files.one_name(path)), page, lines)

    def _run_own(self, program: str, rest: str) -> tuple[str, Result]:
        place = {"page": "", "lines": ""}
        while program == "read" and (found := _PLACE.search(rest)):
            place["lines" if found[1] == "line" else "page"], rest = (
                found[2].strip("\"'"),
                rest[: found.start()],
            )
        path = re.sub(r"^(?:-\w+(?:\s+|$))+", "", rest)
        with suppress(ValueError):  # A name with spaces or an apostrophe need not be in quotes.
            path = " ".join(shlex.split(path))
        if program == "read":
            data = b"".join(map(_as_line, self.read(path, **place)))
            is_cut = len(data) > self._max_bytes
            return f"cat {CORPUS_NAME}", Result(data[: self._max_bytes], truncated=is_cut)
        text = self.files.listing(path) if program == "ls" else self.outline(path)
        return "ls", Result(f"{text}\n".encode())

    def _on_the_corpus(self, command: str, paths: Sequence[str]) -> str:
        """A command that cannot be read is left for the searcher to refuse."""
        try:
            stages = parse(command, lambda _: [])
            first = read_options(stages[0])
        except Refusal:
            return command
        operands = file_operands(first) if first.program != "find" and not first.broken else [CORPUS_NAME]
        named = [name for name in operands if name.removeprefix("./") != CORPUS_NAME]
        if operands and not named and not paths:
            return command
        scopes = [self.files.scope(each) for each in (named, paths) if each]
        source = " | ".join([f"{(scopes or ['cat'])[0]} {CORPUS_NAME}", *scopes[1:]])
        rest = [_on_its_input(first, len(operands)), *stages[1:]]
        return " | ".join([source, *(shlex.join(stage.argv) for stage in rest if stage.argv != ("cat",))])


def _on_its_input(call: Invocation, files: int) -> Stage:
    options = call.option_words
    if call.program == "grep":
        options = [re.sub(r"^(-[a-zA-Z]*)[rR]", r"\1", word) for word in options if word not in _RECURSION]
    operands = call.operands[: len(call.operands) - files]
    return Stage(
        (call.program, *options, *["--"] * any(word.startswith("-") for word in operands), *operands)
    )


def _as_line(passage: Passage) -> bytes:
    title = passage.title.replace('"', '""')
    record = {"id": passage.id, "contents": f'"{title}"\n{passage.text}', **passage.fields}
    return json.dumps(record, ensure_ascii=False).encode() + b"\n"

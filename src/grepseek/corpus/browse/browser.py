"""Commands over a corpus of documents, in which its files stand where a shell's would."""

import json
import re
import shlex
import tempfile
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from grepseek.base import GrepSeekError, janitor
from grepseek.corpus.browse.files import Files
from grepseek.corpus.browse.pipelines import read_pipeline, written
from grepseek.corpus.browse.reading import outline, select
from grepseek.search import (
    CORPUS_NAME,
    DEFAULT_MAX_BYTES,
    DEFAULT_TIMEOUT,
    NO_FOCUS,
    PROGRAMS,
    Corpus,
    Focus,
    Pipeline,
    Refusal,
    Result,
    Searcher,
    advice,
    parse_list,
    ranked_or_error,
    read_find,
    run_focused,
    run_in_turn,
)
from grepseek.text import PLACES, Passage

_OWN_COMMAND = re.compile(r"\s*(ls|outline|read)(?:\s+([^|]*?))?\s*(?:\|(.*))?", re.DOTALL)
_LINES_BY_SED = re.compile(
    r"""\s*sed -n ['"]?(\d+),(\d+)p['"]? (?:< *)?(?!<| |corpus\.jsonl)([^|]+?)\s*(\|.*)?"""
)
_SHELL_HABITS = re.compile(r"\s2>(?:&1|\s*/dev/null)(?=[\s|;]|$)|;\s*$")
_PLACE = re.compile(rf"""\s+(?:--)?({"|".join(PLACES)})s?[\s=]+("[^"]*"|'[^']*'|\S+)$""")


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

    def run(self, command: str, paths: Sequence[str] = (), *, focus: Focus = NO_FOCUS) -> tuple[str, Result]:
        """Run `ls`, `outline`, `read`, `find`, or a pipeline that may name files. `paths` confine it.

        The result comes after the command that it amounts to on corpus.jsonl. `focus` holds the
        `question`, `shown` and `rerank` of `Corpus.run`.
        """
        pipelines = []
        with suppress(Refusal):  # The name of a file to read need not be in quotes.
            pipelines = parse_list(command, lambda _: [], (*PROGRAMS, "outline", "read"))
        if len(pipelines) < 2:
            return self._run_one(command, paths, focus)
        end, amounts_to = time.monotonic() + self._timeout, []
        # A relaxed search always finds something, so it could not decide what runs next.
        assist = self._assist and all(pipeline.joint == ";" for pipeline in pipelines)

        def run_next(pipeline: Pipeline, room: int) -> Result:
            if (left := end - time.monotonic()) <= 0:
                return Result.out_of_time(self._timeout)
            browser = Browser(self._searcher, left, room, assist=assist)
            text, result = browser._run_one(pipeline.text, paths, focus)
            amounts_to.extend([text] if result.stdout else [])
            return Result.out_of_time(self._timeout) if result.timed_out else result

        result = run_in_turn(pipelines, run_next, self._max_bytes)
        return "\n".join(amounts_to) or command, result

    def _run_one(self, command: str, paths: Sequence[str], focus: Focus) -> tuple[str, Result]:
        plain = _SHELL_HABITS.sub("", command)
        if asked := _LINES_BY_SED.fullmatch(plain):
            plain = f"read {asked[3]} lines {asked[1]}-{asked[2]} {asked[4] or ''}"
        try:
            if own := _OWN_COMMAND.fullmatch(plain):
                return self._run_own(own[1], own[2] or "", own[3], paths)
            if self._assist and (words := read_find(plain)):
                command, result = self._search(words.command, paths, words.focus(focus))
                return command, ranked_or_error(result)
            return self._search(command, paths, focus)
        except GrepSeekError as error:
            return command, Result(stderr=str(error).encode(errors="replace"), exit_code=2)
        except Refusal as reason:
            return command, Result.refused(str(reason))

    def outline(self, path: str) -> str:
        """A file's headings, each with its place."""
        return outline(self.files.passages(self.files.one_name(path)))

    def read(self, path: str, page: str = "", lines: str = "") -> list[Passage]:
        """The passages of a file, or of a range such as "3" or "40-80" of its pages or lines."""
        return select(self.files.passages(self.files.one_name(path)), page, lines)

    def _run_own(
        self, program: str, words: str, rest: str | None, paths: Sequence[str]
    ) -> tuple[str, Result]:
        place = {"page": "", "lines": ""}
        while program == "read" and (found := _PLACE.search(words)):
            place["lines" if found[1] == "line" else "page"] = found[2].strip("\"'")
            words = words[: found.start()]
        path = re.sub(r"^(?:-\w+(?:\s+|$))+", "", words)
        with suppress(ValueError):  # A name with spaces or an apostrophe need not be in quotes.
            path = " ".join(shlex.split(path))
        wanted = [path] if path not in ("", CORPUS_NAME) else list(paths) or [""]
        if program == "read":
            passages = b"".join(map(_as_line, self.read(wanted[0], **place)))
            return f"cat {CORPUS_NAME}" + (f" |{rest}" if rest else ""), self._piped(passages, rest)
        if program == "outline":
            lines = [self.outline(wanted[0])]
        else:
            lines = [
                line
                for each in wanted
                for line in (self.files.names(each) if rest else [self.files.listing(each)])
            ]
        return "ls", self._piped("".join(f"{line}\n" for line in lines).encode(), rest)

    def _search(self, command: str, paths: Sequence[str], focus: Focus) -> tuple[str, Result]:
        asked = read_pipeline(command)
        if paths or not asked.is_plain:
            scopes = [self.files.scope(each) for each in (*asked.scopes, paths) if each]
            calls = [call for call in asked.searches if written(call) != "cat"]
            stages = [*scopes, *map(written, calls)] or ["cat"]
            command = " | ".join([f"{stages[0]} {CORPUS_NAME}", *stages[1:]])
        if asked.after_listing is not None:
            names = "".join(f"{name}\n" for name in self.files.matching(command))
            result = self._piped(names.encode(), " | ".join(map(written, asked.after_listing)))
            if not names:
                notice = advice(asked.searches[-1], "it lists files") if self._assist else ""
                result = replace(result, exit_code=int(not asked.after_listing), notice=notice)
            return "ls", result
        result = run_focused(
            self._searcher,
            command,
            focus,
            timeout=self._timeout,
            max_bytes=self._max_bytes,
            assist=self._assist,
        )
        return command, replace(result, notice=f"{result.notice} {asked.notice}".strip())

    def _piped(self, output: bytes, rest: str | None) -> Result:
        """What further stages make of output that came from no program."""
        if not (rest and output):
            return Result(output[: self._max_bytes], truncated=len(output) > self._max_bytes)
        with tempfile.NamedTemporaryFile(dir=janitor().folder, buffering=0) as file:
            file.write(output)
            with Corpus(file.name, sketch=False) as lines:
                return lines.run(
                    f"cat {CORPUS_NAME} | {rest}", timeout=self._timeout, max_bytes=self._max_bytes
                )


def _as_line(passage: Passage) -> bytes:
    title = passage.title.replace('"', '""')
    record = {"id": passage.id, "contents": f'"{title}"\n{passage.text}', **passage.fields}
    return json.dumps(record, ensure_ascii=False).encode() + b"\n"

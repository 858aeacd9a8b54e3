"""From what a model types to what the corpus is asked. The agent, MCP and training all come through here."""

import re
import shlex
import tempfile
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from grepseek.base import GrepSeekError, janitor
from grepseek.corpus.browse.files import Files
from grepseek.corpus.browse.on_texts import run_on_texts
from grepseek.corpus.browse.pipelines import read_pipeline, written
from grepseek.corpus.browse.typed_find import read_find
from grepseek.search import (
    CORPUS_NAME,
    FILE_FIELDS,
    FOLDER_PROGRAMS,
    PASSAGES,
    PROGRAMS,
    BestPassages,
    Corpus,
    Focus,
    OpenCorpus,
    OutputForm,
    Pipeline,
    Query,
    Refusal,
    Result,
    advice,
    file_of_field,
    names_the_passages,
    only_choose,
    parse_list,
    read_command,
    run_in_turn,
)
from grepseek.text import BY_OCR, FILE_FIELD, PLACE_UNITS, corpus_line, with_place

_OWN_COMMAND = re.compile(r"\s*(ls|outline|read)(?:\s+([^|]*?))?\s*(?:\|(.*))?", re.DOTALL)
_LINES_BY_SED = re.compile(
    r"""\s*sed -n ['"]?(\d+),(\d+)p['"]? (?:< *)?(?!<| |corpus\.jsonl)([^|]+?)\s*(\|.*)?"""
)
_SHELL_HABITS = re.compile(r"\s2>(?:&1|\s*/dev/null)(?=[\s|;]|$)|;\s*$")
_PLACE = re.compile(rf""",?\s+(?:--)?({"|".join(PLACE_UNITS)})s?[\s=]+("[^"]*"|'[^']*'|\S+)$""")
_MOST_LISTED_BYTES = 64 << 20


def run_typed(
    corpus: OpenCorpus, query: Query, *, browses: bool = False, paths: Sequence[str] = ()
) -> Result:
    """Run the query's command. In assisted search, `find "some words"` gives the passages that fit best.

    A model that `browses` a corpus of documents also has `outline` and `read`. Where the corpus has only
    their passages, as a built file has, `ls` and the paths of a pipeline are mapped to those.
    `paths` confine all that it does.
    """
    assert isinstance(query.asked, str)
    if browses:
        return _browse(Files(corpus, query.timeout, query.cancel), query.asked, query, paths)
    if query.assist and (found := read_find(query.asked)) and not corpus.describe().raw:
        return corpus.search(_in_words(query, *found))
    if names_the_passages(query.asked) or corpus.holds_texts():
        query = query._replace(only_passages=True)
    return corpus.search(query)


def is_read_from_files(command: str, result: Result) -> bool:
    """Whether its lines are documents' passages, though the command did not ask for those of the corpus."""
    return CORPUS_NAME not in command and result.form == PASSAGES and FILE_FIELD.encode() in result.stdout


def _in_words(query: Query, words: str, asked: BestPassages) -> Query:
    return query._replace(asked=asked, focus=Focus.of(words, query.focus.shown, query.focus.rerank))


def _browse(files: Files, command: str, query: Query, paths: Sequence[str]) -> Result:
    pipelines, has_texts = [], files.corpus.holds_texts()
    with suppress(Refusal):  # The name of a file to read need not be in quotes.
        programs = FOLDER_PROGRAMS if has_texts else PROGRAMS
        pipelines = parse_list(command, lambda _: [], (*programs, "outline", "read"))
    if len(pipelines) < 2 or (has_texts and all(_is_for_texts(files, one.text, query) for one in pipelines)):
        return _browse_once(files, command, query, paths, has_texts)
    if any(pipeline.stages[0].argv[0] == "cd" for pipeline in pipelines):
        return Result.refused(
            "cd cannot go with read, outline or find in words. Give their paths from the top."
        )
    end = time.monotonic() + query.timeout
    # A relaxed search always finds something, so it could not decide what runs next.
    assist = query.assist and all(pipeline.joint == ";" for pipeline in pipelines)

    def run_next(pipeline: Pipeline, room: int) -> Result:
        if (left := end - time.monotonic()) > 0:
            within = query._replace(timeout=left, max_bytes=room, assist=assist)
            if not (result := _browse_once(files, pipeline.text, within, paths, has_texts)).timed_out:
                return result
        return Result.out_of_time(query.timeout)

    return run_in_turn(pipelines, run_next, query.max_bytes)


def _is_for_texts(files: Files, command: str, query: Query) -> bool:
    """Whether it is for the real programs, and so none of `outline`, `read` and a `find` in plain words."""
    if (own := _OWN_COMMAND.fullmatch(command)) and own[1] != "ls":
        return False
    if query.assist and (found := read_find(command)):
        # In `find src`, the word is a folder's name.
        is_quoted = command.split(maxsplit=1)[1][0] in "\"'"
        return not is_quoted and all(map(files.is_folder, found[0].split()))
    return not names_the_passages(command)


def _browse_once(files: Files, command: str, query: Query, paths: Sequence[str], has_texts: bool) -> Result:
    plain = _SHELL_HABITS.sub("", command)
    if asked := _LINES_BY_SED.fullmatch(plain):
        plain = f"read {asked[3]} lines {asked[1]}-{asked[2]} {asked[4] or ''}"
    try:
        if has_texts and _is_for_texts(files, command, query):
            return run_on_texts(files, command, query, paths)
        if own := _OWN_COMMAND.fullmatch(plain):
            return _piped(*_own_output(files, own[1], own[2] or "", bool(own[3]), paths), own[3], query)
        if query.assist and (found := read_find(plain)):
            words, best = found
            confined = best._replace(paths=files.checked(best.paths), within=files.checked(paths))
            return files.corpus.search(_in_words(query, words, confined))
        return _search(files, command, query, paths)
    except GrepSeekError as error:
        return Result.failed(str(error))
    except Refusal as reason:
        return Result.refused(str(reason))


def _own_output(
    files: Files, program: str, words: str, is_piped: bool, paths: Sequence[str]
) -> tuple[bytes, OutputForm]:
    place = {"page": "", "lines": ""}
    words = words.removesuffix(f", {BY_OCR}")
    while program == "read" and (found := _PLACE.search(words)):
        place["lines" if found[1] == "line" else "page"] = found[2].strip("\"'")
        words = words[: found.start()]
    path = re.sub(r"^(?:-\w+(?:\s+|$))+", "", words)
    with suppress(ValueError):  # A name with spaces or an apostrophe need not be in quotes.
        path = " ".join(shlex.split(path))
    wanted = [path] if path not in ("", CORPUS_NAME) else list(paths) or [""]
    if program == "read":
        passages = files.read(wanted[0], **place)
        return b"".join(
            corpus_line(each.id, each.title, each.text, each.fields) for each in passages
        ), PASSAGES
    if program == "outline":
        return _as_lines([files.outline(wanted[0])]), OutputForm()
    listed = (files.names(each) if is_piped else [files.listing(each)] for each in wanted)
    return b"".join(map(_as_lines, listed)), OutputForm()


def _search(files: Files, command: str, query: Query, paths: Sequence[str]) -> Result:
    asked = read_pipeline(command)
    if paths or not asked.is_plain:
        scopes = [files.stage(each) for each in (*asked.scopes, paths) if each]
        calls = [call for call in asked.searches if written(call) != "cat"]
        stages = [*scopes, *map(written, calls)] or ["cat"]
        command = " | ".join([f"{stages[0]} {CORPUS_NAME}", *stages[1:]])
    if asked.after_listing is None:
        result = files.corpus.search(query._replace(asked=command))
        return replace(result, notice=f"{result.notice} {asked.notice}".strip())
    fields = files.corpus.search(
        Query(f"{command} | {FILE_FIELDS}", query.timeout, _MOST_LISTED_BYTES, cancel=query.cancel)
    )
    if fields.truncated:
        raise GrepSeekError("too many passages match for their files to be listed. Narrow the search")
    names = _as_lines(
        [file_of_field(field) for field in dict.fromkeys(fields.checked().stdout.split(b"\n")[:-1])]
    )
    result = _piped(names, OutputForm(), " | ".join(map(written, asked.after_listing)), query)
    if names:
        return result
    notice = advice(asked.searches[-1], "it lists files") if query.assist else ""
    return replace(result, exit_code=int(not asked.after_listing), notice=notice)


def _piped(output: bytes, form: OutputForm, later: str | None, query: Query) -> Result:
    """What further stages make of output that came from no program."""
    if not (later and output):
        return Result(output[: query.max_bytes], truncated=len(output) > query.max_bytes, printed_as=form)
    if form == PASSAGES and not only_choose(read_command(f"cat {CORPUS_NAME} | {later}")):
        # A stage that cuts lines would show pieces of their JSON.
        output, form = (
            _as_lines([with_place(hit) for hit in Result(output, printed_as=form).hits]),
            OutputForm(),
        )
    with tempfile.NamedTemporaryFile(dir=janitor().folder, buffering=0) as file:
        file.write(output)
        with Corpus(file.name, sketch=False) as lines:
            result = lines.search(Query(f"cat {CORPUS_NAME} | {later}", query.timeout, query.max_bytes))
    return result if form.is_verbatim else replace(result, printed_as=form)


def _as_lines(lines: Sequence[str]) -> bytes:
    return "".join(f"{line}\n" for line in lines).encode()

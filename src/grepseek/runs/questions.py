"""Reading questions from JSONL, JSON, CSV and plain text."""

import ast
import json
import logging
import math
import os
import random
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from grepseek.base import BadQuote, CsvRow, GrepSeekError, Undecodable, decode, find_delimiter, read_rows

_log = logging.getLogger(__name__)

MAX_FILE_BYTES = 1 << 30
WHERE_GOLD_GOES = "give them as 'golden_answers', 'answer', 'ground_truth' or 'expected answer'"

_QUESTION_KEYS = ("question", "query")
_ID_KEYS = ("id", "qid")
_TRUTH_KEYS = ("ground_truth", "ground_truths", "expected_answer", "expected_answers")
_GOLD_KEYS = ("golden_answers", "gold_answers", *_TRUTH_KEYS, "gold_answer")
_ANSWER_KEYS = ("golden_answers", "gold_answers", "answers", "answer", "gold_answer", *_TRUTH_KEYS)
_TOTALS = ("total", "totals", "grand_total")
_SPACE = re.compile(r"\s*")
_WORD_BREAK = re.compile(r"-|(?<=[a-z])(?=[A-Z][a-z])")
_SEPARATORS = re.compile(r"[\s,:]*")
_HALF_CHARACTER = re.compile("[\ud800-\udfff]")
_decode = json.JSONDecoder().raw_decode

_Records = Iterator[tuple[int, Any]]
"""A file's rows, each with the line that it starts on."""


@dataclass(frozen=True, slots=True)
class Question:
    id: str
    question: str
    golden_answers: tuple[str, ...] = ()
    metadata: dict[str, Any] = field(default_factory=dict)

    @property
    def is_unanswerable(self) -> bool:
        """Whether it is known that the corpus has no answer, so that the right thing is to say so."""
        return not self.golden_answers and self.metadata.get("type") == "unanswerable"


class _BadLineError(Exception):
    def __init__(self, line: int, reason: str) -> None:
        super().__init__(f"line {line}: {reason}")


def read_questions(path: str | os.PathLike[str], *, encoding: str | None = None) -> list[Question]:
    """Read and check a whole file. A row with no id is called `{file stem}_{position from 0}`.

    `encoding` is for a file that is not UTF-8 and has no byte-order mark.
    """
    path = Path(path)
    reader = _READERS.get(path.suffix.lower())
    if reader is None:
        raise GrepSeekError(f"{path}: questions are read from .jsonl, .json, .csv, .tsv and .txt files")
    questions: list[Question] = []
    lines: dict[str, int] = {}
    try:
        for line, record in reader(_read_text(path, encoding)):
            question = _question(record, line, f"{path.stem}_{len(questions)}")
            if question.id in lines:
                raise _BadLineError(line, f"the id {question.id!r} is also on line {lines[question.id]}")
            lines[question.id] = line
            questions.append(question)
    except _BadLineError as error:
        raise GrepSeekError(f"{path}, {error}") from None
    if not questions:
        raise GrepSeekError(f"{path} holds no questions")
    return questions


def select_questions(
    questions: Sequence[Question],
    *,
    offset: int = 0,
    limit: int | None = None,
    sample: int | None = None,
    seed: int = 0,
) -> list[Question]:
    """Skip `offset`, keep `limit`, then draw `sample` of those uniformly, in file order.

    With one seed, a larger sample contains every smaller one.
    """
    for name, number, least in (("offset", offset, 0), ("limit", limit, 1), ("sample", sample, 1)):
        if number is not None and number < least:
            raise GrepSeekError(f"{name} must be at least {least}, not {number}")
    kept = list(questions[offset:][:limit])
    if sample is None:
        return kept
    draw = random.Random(seed).random
    shuffled = sorted(range(len(kept)), key=lambda _: draw())
    return [kept[position] for position in sorted(shuffled[:sample])]


def _read_text(path: Path, encoding: str | None) -> str:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise GrepSeekError(f"{path} is over the limit of {MAX_FILE_BYTES >> 30} GiB for questions")
        return decode(path.read_bytes(), encoding)
    except OSError as error:
        raise GrepSeekError(f"cannot read questions from {path}: {error.strerror}") from None
    except Undecodable as cause:
        raise GrepSeekError(f"{path}: {cause}") from None


def _text_records(text: str) -> _Records:
    for line, content in enumerate(text.split("\n"), 1):
        if content.lstrip().startswith(('{"', '[{"')):
            raise _BadLineError(line, "this is JSON, not a question; name the file .jsonl or .json")
        if content.strip():
            yield line, content


def _json_records(text: str) -> _Records:
    """Objects one after another, a list of them, or `{"data": [...]}`, whatever the file is called."""
    line, counted = 1, 0
    for start, record in _json_rows(text):
        line += text.count("\n", counted, start)
        counted = start
        yield line, record


def _json_rows(text: str) -> Iterator[tuple[int, Any]]:
    end = 0
    while (start := _skip(_SPACE, text, end)) < len(text):
        value, end = _decode_or_explain(text, start)
        if isinstance(value, list):
            yield from _members(text, start)
        elif isinstance(value, dict) and isinstance(value.get("data"), list) and not _asks(value):
            members = list(_members(text, start))
            keys = [key for _, key in members[::2]]
            yield from _members(text, members[2 * keys.index("data") + 1][0])
        else:
            yield start, value


def _decode_or_explain(text: str, start: int) -> tuple[Any, int]:
    try:
        return _decode(text, start)
    except (ValueError, RecursionError) as error:
        line = text.count("\n", 0, start) + 1
        if not isinstance(error, json.JSONDecodeError):
            raise _BadLineError(line, f"this JSON cannot be read ({error})") from None
        # In JSON Lines, a row that is cut short only fails at the start of the next one.
        if error.colno > 1 or not text.startswith('{"', start):
            line = error.lineno
        found = text[error.pos : error.pos + 20].partition("\n")[0]
        cause = error.msg.removesuffix(" at") + (f" at {found!r}" if found else "")
        raise _BadLineError(line, f"this is not valid JSON ({cause})") from None


def _members(text: str, opening: int) -> Iterator[tuple[int, Any]]:
    """The items of a valid list, or the keys and values in turn of an object, with their offsets."""
    end = opening + 1
    while text[start := _skip(_SEPARATORS, text, end)] not in "]}":
        value, end = _decode(text, start)
        yield start, value


def _skip(gap: re.Pattern[str], text: str, position: int) -> int:
    match = gap.match(text, position)
    return match.end() if match else position


def _table_records(text: str) -> _Records:
    delimiter = find_delimiter(text, _asks)
    rows = read_rows(text, delimiter)
    try:
        header = _read_header(rows)
        for line, cells in rows:
            if any(cell.strip() for cell in cells[len(header) :]):
                reason = f"there are more cells than columns; put quotes around text with {delimiter!r}"
                raise _BadLineError(line, reason)
            record = dict(zip(header, cells, strict=False))
            if _is_totals(record):
                _log.warning("line %d is a row of totals, not a question, and is left out", line)
            # Files that were joined repeat their header.
            elif list(map(_key, cells)) != header:
                answers = {key: _cell_answers(record[key]) for key in _ANSWER_KEYS if key in record}
                yield line, record | answers
    except BadQuote as error:
        raise _BadLineError(error.line, f"this is not valid CSV: it has {error}") from None


def _read_header(rows: Iterator[CsvRow]) -> list[str]:
    """Takes the rows up to the first that has a question column."""
    for line, cells in rows:
        if _asks(cells):
            header = list(map(_key, cells))
            for key in (*_QUESTION_KEYS, *_ID_KEYS, *_ANSWER_KEYS):
                if header.count(key) > 1:
                    raise _BadLineError(line, f"there are two columns called {key!r}")
            return header
    raise _BadLineError(1, "there is no header row with a column called 'question' or 'query'")


def _is_totals(record: dict[str, str]) -> bool:
    labelled = any(_key(record.get(key, "")) in _TOTALS for key in _QUESTION_KEYS)
    return labelled and not any(record.get(key) for key in _ANSWER_KEYS)


def _cell_answers(cell: str) -> Any:
    """Several answers in one cell are a list, as JSON or as pandas writes one."""
    if re.fullmatch(r"""\s*\[\s*(["'].*["']\s*)?\]\s*""", cell, re.DOTALL):
        for parse in (json.loads, ast.literal_eval):
            try:
                return parse(cell.strip())
            except (ValueError, SyntaxError):
                continue
    return cell


def _key(name: str) -> str:
    return "_".join(_WORD_BREAK.sub(" ", name).lower().split())


def _asks(names: Iterable[str]) -> bool:
    return any(_key(name) in _QUESTION_KEYS for name in names)


def _question(record: Any, line: int, default_id: str) -> Question:
    if isinstance(record, str):
        record = {"question": record}
    if not isinstance(record, dict):
        raise _BadLineError(line, 'expected an object such as {"question": "..."}')
    fields = {_key(name): value for name, value in record.items()}

    def first(keys: tuple[str, ...], *, several: bool = False) -> list[str]:
        for key in keys:
            value = fields.get(key)
            values = value if several and isinstance(value, list) else [value]
            if texts := [text for item in values if (text := _scalar_text(item, key, line))]:
                return texts
        return []

    question = first(_QUESTION_KEYS)
    if not question:
        raise _BadLineError(line, "'question' (or 'query') is missing or empty")
    metadata = fields.get("metadata")
    # Beside a ground truth, even an empty one, a plain "answer" is what some model said.
    has_truth = any(key in fields for key in _TRUTH_KEYS)
    return Question(
        id=(first(_ID_KEYS) or [default_id])[0],
        question=question[0],
        golden_answers=tuple(first(_GOLD_KEYS if has_truth else _ANSWER_KEYS, several=True)),
        metadata=metadata if isinstance(metadata, dict) else {},
    )


def _scalar_text(value: Any, key: str, line: int) -> str:
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    if isinstance(value, list | dict):
        raise _BadLineError(line, f"{key!r} should hold text, not {json.dumps(value)[:60]}")
    text = str(value).strip()
    if _HALF_CHARACTER.search(text):
        raise _BadLineError(line, f"{key!r} has a \\u escape for half of a character")
    return text


_READERS = {
    ".jsonl": _json_records,
    ".ndjson": _json_records,
    ".json": _json_records,
    ".csv": _table_records,
    ".tsv": _table_records,
    ".txt": _text_records,
    "": _text_records,
}

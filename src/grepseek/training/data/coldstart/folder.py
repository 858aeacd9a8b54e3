"""A cold start's folder: the settings that it stores, and the files that are derived from traces.jsonl."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from grepseek.base import replacing, write_parquet
from grepseek.evaluation import token_f1
from grepseek.models import DEFAULTS, Settings
from grepseek.runs import JsonRow, Question, read_rows, write_json
from grepseek.training.data.worded_text import is_verdict

FORMAT_VERSION = 1
TRACES = "traces.jsonl"
SFT = "sft.jsonl"
TRAIN = "train.parquet"
VALIDATION = "val.parquet"
SUMMARY = "summary.json"
DERIVED = (SFT, TRAIN, VALIDATION, SUMMARY)

_RULES = {"max_turns", "tool_max_tokens", "tool_timeout", "context_tokens", "assist", "brief"}
_VALIDATION_PERCENT = 2
_COLUMNS = {"id": str, "messages": [{"role": str, "content": str}]}


def as_stored(settings: Settings) -> dict[str, Any]:
    """An agent's settings as run.json has them."""
    return {
        "tokenizer": settings.tokenizer,
        "mode": settings.mode,
        "system_prompt": settings.system_prompt,
        # Version 1 of the format has this key, and it was never true.
        "rules": settings.model_dump(include=_RULES) | {"strict": False},
    }


def from_stored(stored: Mapping[str, Any]) -> Settings:
    if "rules" not in stored:
        return DEFAULTS
    rules = {name: value for name, value in stored["rules"].items() if name in _RULES}
    chosen = Settings.of(
        system_prompt=stored.get("system_prompt"), tokenizer=stored.get("tokenizer"), **rules
    )
    return chosen.over(Settings(brief=False))


def export(folder: Path, sets: Mapping[str, Sequence[Question]]) -> dict[str, Any]:
    """Write the kept trajectories in the questions' order, so that equal runs give equal files."""
    with replacing(folder / SFT) as file:
        for row in _in_order(folder / TRACES, [question.id for each in sets.values() for question in each]):
            if row["kept"]:
                file.write(json.dumps(_sft_row(row), ensure_ascii=False).encode() + b"\n")
    for name in (TRAIN, VALIDATION):
        rows = (row for row in read_rows(folder / SFT) if _split(row["id"]) == name)
        write_parquet(folder / name, rows, _COLUMNS)
    summary = _summary(folder / TRACES, sets)
    write_json(folder / SUMMARY, summary)
    return summary


def _in_order(path: Path, ids: Sequence[str]) -> Iterator[JsonRow]:
    with path.open("rb") as file:
        offsets, offset = {}, 0
        for line in file:
            offsets[json.loads(line)["id"]] = offset
            offset += len(line)
        for identifier in ids:
            file.seek(offsets[identifier])
            yield json.loads(file.readline())


def _sft_row(row: JsonRow) -> JsonRow:
    gold = max(row["gold_answers"], key=lambda gold: token_f1(row["answer"], [gold]), default=None)
    others = ("f1", "em", "messages", "tutor", "reasoning", "mode", "format_version")
    return {"id": row["id"], "question": row["question"], "gold_answer": gold} | {
        key: row[key] for key in others
    }


def _split(identifier: str) -> str:
    bucket = int.from_bytes(hashlib.sha256(identifier.encode()).digest()[:8]) % 100
    return VALIDATION if bucket < _VALIDATION_PERCENT else TRAIN


def _summary(path: Path, sets: Mapping[str, Sequence[Question]]) -> dict[str, Any]:
    set_of = {question.id: name for name, questions in sets.items() for question in questions}
    drops: dict[str, Counter[str]] = {name: Counter() for name in sets}
    kinds = Counter(dict.fromkeys(("train", "validation", "recoveries", "yes_no", "non_ascii_answers"), 0))
    searches: Counter[int] = Counter()
    for row in read_rows(path):
        if not row["kept"]:
            drops[set_of[row["id"]]][row["reason"]] += 1
            continue
        searches[row["searches"]] += 1
        kinds["train" if _split(row["id"]) == TRAIN else "validation"] += 1
        kinds["recoveries"] += row["recovers"]
        kinds["yes_no"] += is_verdict(row["answer"])
        kinds["non_ascii_answers"] += not row["answer"].isascii()
    return {
        **_yield(len(set_of), sum(drops.values(), Counter())),
        **kinds,
        "searches": {str(count): searches[count] for count in sorted(searches)},
        "sets": {name: _yield(len(sets[name]), drops[name]) for name in sets},
        "format_version": FORMAT_VERSION,
    }


def _yield(questions: int, drops: Counter[str]) -> dict[str, Any]:
    kept = questions - drops.total()
    dropped = dict(sorted(drops.items(), key=lambda each: (-each[1], each[0])))
    return {"questions": questions, "kept": kept, "yield": kept / questions, "dropped": dropped}

"""Finding and reading what a report is made of: our runs, the reference's, and cold starts."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from grepseek.agent import answer_if_well_formed
from grepseek.base import GrepSeekError
from grepseek.evaluation.summary import PREDICTIONS
from grepseek.runs import JsonRow, read_manifest, read_rows

_COLD_START = "sft.jsonl"


@dataclass(frozen=True, slots=True)
class Run:
    folder: Path
    files: dict[str, Path]
    """The rows of each set."""
    settings: dict[str, Any]
    """Empty for a run that has no run.json, such as the reference's."""

    @classmethod
    def find(cls, path: Path) -> "Run":
        """`path` is a run's folder, one set's folder, a cold start's folder or a file of rows."""
        if not path.exists():
            raise GrepSeekError(f"there is no run at {path}")
        single = [file for file in (path, path / PREDICTIONS, path / _COLD_START) if file.is_file()]
        found = single[:1] or sorted(path.glob(f"*/{PREDICTIONS}"))
        if not found:
            raise GrepSeekError(f"{path} holds no {PREDICTIONS}, NAME/{PREDICTIONS} or {_COLD_START}")
        files = {
            file.resolve().parent.name if file.name == PREDICTIONS else file.stem: file for file in found
        }
        folder = path if path.is_dir() else path.parent
        root = found[0].resolve().parent.parent if single and found[0].name == PREDICTIONS else folder
        settings = (read_manifest(root) or {}).get("settings", {})
        in_order = {name: files[name] for name in settings.get("sets", ()) if name in files}
        return cls(folder, in_order | files, settings)

    def planned(self) -> int | None:
        """How many rows the run will have once it is finished, if it says."""
        sets = self.settings.get("sets", {})
        return sum(sets[name]["n"] for name in self.files) if self.files.keys() <= set(sets) else None


def complete_rows(path: Path) -> Iterator[JsonRow]:
    """A file's rows, a cold start's with the fields of predictions.jsonl that its messages imply."""
    for row in read_rows(path):
        messages = row.get("messages")
        if "finish_reason" in row or not isinstance(messages, list):
            yield row
            continue
        try:
            roles = [message["role"] for message in messages]
            answer = answer_if_well_formed(messages)
        except (AttributeError, KeyError, TypeError):
            raise GrepSeekError(f"{path}: the messages of row {row['id']!r} are not a conversation") from None
        yield {
            "gold_answers": row.get("gold_answer"),
            "prediction": answer,
            "finish_reason": "parse_error" if answer is None else "answer",
            "n_assistant_turns": roles.count("assistant"),
            "n_tool_calls": roles.count("tool"),
            **row,
        }

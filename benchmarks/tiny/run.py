"""Trains the default model again, with the real commands, and prints its model card's table.

It takes about two hours on 2 cores that have bf16 instructions. Run it again after a stop, and it carries on.
"""

import argparse
import os
import shutil
import subprocess
from pathlib import Path
from random import Random

import numpy as np
from safetensors.numpy import save

from benchmarks.ranking.corpora import Corpora
from benchmarks.tiny.play import play
from benchmarks.tiny.slices import write_without_support
from benchmarks.tiny.table import BESIDE, SETS, Results
from benchmarks.tiny.train import Training
from grepseek.agent.local import adapter
from grepseek.agent.model_folder import ADAPTER_CONFIG, RECORD_FILE
from grepseek.agent.record import PROMPT_FILE, read_record, save_record
from grepseek.runs.folder import Row, read_rows

_FIRST_RELEASE = "38ae881"
_QUESTIONS_A_SET = 278
_WITHOUT_SUPPORT_A_SET = 50
# A model this small does best with its likeliest token, and sometimes never ends a turn.
_DECODING = {"temperature": 0.0, "max_tokens_per_turn": 256}
# glibc would hand each tensor's memory back to the system, and fault it in again.
_KEEPING_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(2 * 10**9), "MALLOC_TRIM_THRESHOLD_": str(8 * 10**9)}


def package(source: Path, target: Path) -> Path:
    """The adapter as it ships: in half precision, and with no copy of the base's tokenizer."""
    target.mkdir(parents=True, exist_ok=True)
    tensors = adapter.read_tensors(source / adapter.WEIGHTS)
    halved = {name: tensor.astype(np.float16) for name, tensor in tensors.items()}
    (target / adapter.WEIGHTS).write_bytes(save(halved, metadata={"format": "pt"}))
    shutil.copyfile(source / ADAPTER_CONFIG, target / ADAPTER_CONFIG)
    save_record(read_record(str(source)).but(**_DECODING), target)
    # That copy is for a server's clients, and an adapter cannot be served.
    (target / PROMPT_FILE).unlink()
    return target


def first_adapter(target: Path) -> Path:
    target.mkdir(exist_ok=True)
    for name in (adapter.WEIGHTS, ADAPTER_CONFIG, RECORD_FILE):
        shown = f"{_FIRST_RELEASE}:src/grepseek/agent/tiny/{name}"
        (target / name).write_bytes(subprocess.check_output(["git", "show", shown]))
    return target


class Scoring:
    def __init__(self, corpora: Corpora) -> None:
        self._folder, self._corpus = corpora.folder / "dev", corpora.wikipedia().path
        self._sets: dict[str, list[Row]] = {}
        for name in (*SETS, *BESIDE):
            rows = list(read_rows(corpora.shared / "data/questions" / name / "dev.jsonl"))
            self._sets[name] = Random(name).sample(rows, min(len(rows), _QUESTIONS_A_SET))

    def of(self, name: str, model: Path) -> Results:
        return self._by_set(play(model, self._corpus, self._all(), self._folder / f"{name}.jsonl"))

    def after_one_find(self, model: Path, results: Results) -> Results:
        """Where it searched on, it is now told to answer."""
        rows = {row["id"]: row for each in results.values() for row in each}
        more = [question for question in self._all() if rows[question["id"]]["n_tool_calls"] > 1]
        again = play(model, self._corpus, more, self._folder / "one-find.jsonl", max_turns=2)
        return self._by_set([*rows.values(), *again])

    def without_support(self, name: str, model: Path) -> Results:
        asked = [row for each in SETS for row in self._sets[each][:_WITHOUT_SUPPORT_A_SET]]
        corpus = write_without_support(self._corpus, asked, self._folder.with_name("without-support.jsonl"))
        return self._by_set(play(model, corpus, asked, self._folder / f"{name}-without-support.jsonl"))

    def _all(self) -> list[Row]:
        return [row for rows in self._sets.values() for row in rows]

    def _by_set(self, rows: list[Row]) -> Results:
        by_id = {row["id"]: row for row in rows}
        return {
            name: [by_id[row["id"]] for row in each if row["id"] in by_id]
            for name, each in self._sets.items()
        }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out-dir", type=Path, default=Path("runs/tiny"))
    parser.add_argument("--install", action="store_true", help="make the result this checkout's default")
    args = parser.parse_args()
    shared = Path(os.environ.get("GREPSEEK_SHARED", "../shared"))
    if not (shared / "data/questions").is_dir():
        parser.error(
            f"there are no questions in {shared / 'data'}; GREPSEEK_SHARED names the folder above it"
        )
    os.environ.update(_KEEPING_MEMORY)
    args.out_dir.mkdir(parents=True, exist_ok=True)
    corpora = Corpora(shared, args.out_dir)
    training, scoring = Training(corpora), Scoring(corpora)
    # TODO


if __name__ == "__main__":
    main()

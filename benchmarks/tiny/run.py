"""Trains the default model again, with the real commands, and prints its model card's table.

It takes about three hours on 2 cores. Run it again after a stop, and it carries on.
"""

import argparse
import lzma
import os
import shutil
from pathlib import Path

import numpy as np
from safetensors.numpy import save

from benchmarks.command import grepseek
from benchmarks.tiny.slices import write_slices
from benchmarks.tiny.table import BOTH, EMPTIED, SETS, SFT, UNTRAINED, table
from grepseek.agent.default_model import DEFAULT_FOLDER
from grepseek.agent.local import adapter
from grepseek.agent.model_folder import ADAPTER_CONFIG
from grepseek.agent.record import PROMPT_FILE, read_record, save_record
from grepseek.evaluation.summary import OVERALL
from grepseek.training.recipe import load_recipe

RECIPE = "cpu"
_recipe = load_recipe(RECIPE)
# A model this small does best with its likeliest token, and sometimes never ends a turn.
_DECODING = {"temperature": 0.0, "max_tokens_per_turn": 256}
_LIMITS = {
    "max_assistant_turns": _recipe.episode.max_turns,
    "tool_max_tokens": _recipe.episode.tool_max_tokens,
}


def stage(command: str, out_dir: Path, last_written: str, **flags: object) -> None:
    """Run a stage, or what is left of it."""
    if not (out_dir / last_written).exists():
        grepseek(f"{command} --resume", out_dir=out_dir, **flags)


def train(folder: Path, corpus: Path, questions: dict[str, list[Path]]) -> None:
    prompt = folder / "prompt.txt"
    prompt.write_text(_recipe.episode.system_prompt or "")
    stage(
        "coldstart --tutor labels --assist --brief --head 1",
        folder / "coldstart",
        "summary.json",
        input=questions["coldstart"],
        corpus=corpus,
        system_prompt=prompt,
        tokenizer=_recipe.sft.model,
        **_LIMITS,
    )
    stage("train sft", folder / "sft", "model", recipe=RECIPE, input=folder / "coldstart")
    start = {"model": folder / "sft/adapter", "input": questions["grpo"], "corpus": corpus}
    stage("train grpo", folder / "grpo", "model", recipe=RECIPE, **start)


def package(source: Path, target: Path) -> None:
    """The adapter as it ships: in half precision, and with no copy of the base's tokenizer."""
    target.mkdir(exist_ok=True)
    tensors = adapter.read_tensors(source / adapter.WEIGHTS)
    halved = {name: tensor.astype(np.float16) for name, tensor in tensors.items()}
    (target / adapter.WEIGHTS).write_bytes(save(halved, metadata={"format": "pt"}))
    shutil.copyfile(source / ADAPTER_CONFIG, target / ADAPTER_CONFIG)
    save_record(read_record(str(source)).but(**_DECODING), target)
    # That copy is for a server's clients, and an adapter cannot be served.
    (target / PROMPT_FILE).unlink()


def evaluate(folder: Path, corpus: Path, split: str, questions: list[Path]) -> dict[str, Path]:
    """The run folder of each row of the table."""
    empty = folder / "empty.jsonl"
    empty.touch()
    shared = {"input": questions, "sample": 100, "temperature": 0, "parallel": 16}
    shared |= {"max_tokens_per_turn": _recipe.episode.max_tokens_per_turn}
    rows = {
        SFT: ("sft", {"model": folder / "sft/adapter", "corpus": corpus}),
        BOTH: ("grpo", {"model": folder / "package", "corpus": corpus}),
        EMPTIED: ("empty", {"model": folder / "package", "corpus": empty}),
        # It gets the general prompt, which explains the format.
        UNTRAINED: ("untrained", {"model": _recipe.sft.model, "corpus": corpus, **_LIMITS}),
    }
    for name, flags in rows.values():
        stage("eval --assist", folder / split / name, OVERALL, **shared, **flags)
    return {row: folder / split / name for row, (name, _) in rows.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out-dir", type=Path, default=Path("runs/tiny"))
    parser.add_argument("--split", choices=("dev", "validation"), default="dev", help="tune on validation")
    parser.add_argument("--install", action="store_true", help="make the result this checkout's default")
    args = parser.parse_args()
    data = Path(os.environ.get("GREPSEEK_SHARED", "../shared"), "data")
    if not (data / "questions").is_dir():
        parser.error(f"there are no questions in {data}; GREPSEEK_SHARED names the folder above it")

    folder = args.out_dir
    questions = write_slices(data / "questions", folder / "questions")
    questions["dev"] = [data / "questions" / name / "dev.jsonl" for name in SETS]
    corpus = folder / "corpus.jsonl"
    if not corpus.exists():
        corpus.write_bytes(lzma.decompress((data / "passages.jsonl.xz").read_bytes()))
    train(folder, corpus, questions)
    package(folder / "grpo/adapter", folder / "package")
    print(table(evaluate(folder, corpus, args.split, questions[args.split])))
    if args.install:
        package(folder / "grpo/adapter", DEFAULT_FOLDER)


if __name__ == "__main__":
    main()

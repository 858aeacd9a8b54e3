"""Does the pipeline learn? Runs the real commands on an invented world, with a model from scratch.

Exits with 1 unless GRPO adds 0.10 to the F1 of SFT, and an empty corpus takes that F1 away.
"""

import argparse
import shutil
import sys
import time
from pathlib import Path

from benchmarks.command import grepseek
from benchmarks.learn.blank_model import write_blank_model
from benchmarks.learn.results import BOTH, EMPTIED, GRPO, SFT, UNTRAINED, report
from benchmarks.learn.world import write_world
from grepseek.models.formats.wire import QUESTION_PREFIX
from grepseek.runs.folder import read_rows
from grepseek.runs.questions import read_questions

RECIPE = Path(__file__).with_name("recipe.toml")
QUESTIONS = {"coldstart": 1800, "train": 2000, "validation": 200, "test": 200}
PROMPT = "Search, then answer."
_MARKER = ".learn"


def prepare(folder: Path, seed: int) -> None:
    """The world, the cold start's conversations, and the untrained model."""
    world = folder / "world"
    write_world(world, QUESTIONS, seed)
    (world / "prompt.txt").write_text(PROMPT)
    (world / "empty.jsonl").touch()
    grepseek(
        "coldstart",
        tutor="labels",
        input=world / "coldstart.jsonl",
        corpus=world / "corpus.jsonl",
        system_prompt=world / "prompt.txt",
        head=1,
        recovery_share=0,
        out_dir=folder / "coldstart",
    )
    texts = [turn["content"] for row in read_rows(folder / "coldstart/sft.jsonl") for turn in row["messages"]]
    texts += [QUESTION_PREFIX + question.question for question in read_questions(world / "train.jsonl")]
    parameters = write_blank_model(folder / "untrained/model", texts, seed)
    print(f"the model has {parameters:,} parameters", file=sys.stderr)


def train(folder: Path, seed: int) -> None:
    world = folder / "world"
    shared = {"recipe": RECIPE, "set": f"seed={seed}", "system_prompt": world / "prompt.txt"}
    blank = folder / "untrained/model"
    grepseek("train sft", model=blank, input=folder / "coldstart", out_dir=folder / "sft", **shared)
    shared |= {"input": world / "train.jsonl", "corpus": world / "corpus.jsonl"}
    grepseek("train grpo", model=folder / "sft/model", out_dir=folder / "sft-grpo", **shared)
    grepseek("train grpo", model=blank, out_dir=folder / "grpo", **shared)


def evaluate(folder: Path, split: str) -> dict[str, Path]:
    """The predictions of each condition."""
    world = folder / "world"
    predictions = {}
    for condition, run, corpus in (
        (UNTRAINED, "untrained", "corpus"),
        (GRPO, "grpo", "corpus"),
        (SFT, "sft", "corpus"),
        (BOTH, "sft-grpo", "corpus"),
        (EMPTIED, "sft-grpo", "empty"),
    ):
        out_dir = folder / "eval" / f"{run}-{corpus}"
        # A trained model brings its own prompt and limits.
        setting = (
            {"system_prompt": world / "prompt.txt", "max_assistant_turns": 3} if run == "untrained" else {}
        )
        grepseek(
            "eval",
            model=folder / run / "model",
            input=world / f"{split}.jsonl",
            corpus=world / f"{corpus}.jsonl",
            temperature=0,
            max_tokens_per_turn=32,
            out_dir=out_dir,
            **setting,
        )
        predictions[condition] = out_dir / split / "predictions.jsonl"
    return predictions


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out-dir", type=Path, default=Path("runs/learn"))
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--split", choices=("test", "validation"), default="test", help="tune on validation")
    args = parser.parse_args()
    folder = args.out_dir
    if (folder / _MARKER).exists():
        shutil.rmtree(folder)
    elif folder.exists() and any(folder.iterdir()):
        parser.error(f"{folder} holds something other than an earlier run of this script")
    folder.mkdir(parents=True, exist_ok=True)
    (folder / _MARKER).touch()

    started = time.monotonic()
    prepare(folder, args.seed)
    train(folder, args.seed)
    predictions = evaluate(folder, args.split)
    learned = report(folder, read_questions(folder / "world" / f"{args.split}.jsonl"), predictions)
    print(f"It took {(time.monotonic() - started) / 60:.0f} minutes. The plot is {folder / 'learn.png'}.")
    return 0 if learned else 1


if __name__ == "__main__":
    sys.exit(main())

"""Trains the default model again, with the real commands, and prints its scores with and without GRPO.

It takes some hours on 2 cores. Run it again after a stop, and it carries on.
"""

import argparse
import os
import shutil
from pathlib import Path

import numpy as np
from safetensors.numpy import save

from benchmarks.ranking.corpora import Corpora
from benchmarks.tiny.scoring import Scoring
from benchmarks.tiny.table import gain, is_better, own_answers, table
from benchmarks.tiny.train import Training
from grepseek.models.default_model import DEFAULT_FOLDER
from grepseek.models.record import PROMPT_FILE, read_record, save_record
from grepseek.models.settings import Settings
from grepseek.runtime import EncoderUnavailable, load_cross_encoder
from grepseek.runtime.chat import adapter
from grepseek.runtime.chat.model_folder import ADAPTER_CONFIG

# A model this small does best with its likeliest token, and sometimes never ends a turn.
_DECODING = {"temperature": 0.0, "max_tokens_per_turn": 256}
# glibc would hand each tensor's memory back to the system, and fault it in again.
_KEEPING_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(2 * 10**9), "MALLOC_TRIM_THRESHOLD_": str(8 * 10**9)}


def package(source: Path, target: Path) -> Path:
    """The adapter as it ships: in half precision, and with no copy of the base's tokenizer."""
    target.mkdir(parents=True, exist_ok=True)
    tensors = adapter.StoredTensors([source / adapter.WEIGHTS])
    halved = {name: tensor.astype(np.float16) for name, tensor in tensors.items()}
    (target / adapter.WEIGHTS).write_bytes(save(halved, metadata={"format": "pt"}))
    shutil.copyfile(source / ADAPTER_CONFIG, target / ADAPTER_CONFIG)
    _record(read_record(str(source)).but(checks_support=True), target)
    return target


def _record(settings: Settings, target: Path) -> None:
    save_record(settings.but(**_DECODING), target)
    # That copy is for a server's clients, and an adapter cannot be served.
    (target / PROMPT_FILE).unlink()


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
    try:
        load_cross_encoder()  # Hours from now, `eval` would go on without it.
    except EncoderUnavailable as error:
        parser.error(f"scoring needs the reranker: {error}")
    os.environ.update(_KEEPING_MEMORY)
    args.out_dir.mkdir(parents=True, exist_ok=True)
    corpora = Corpora(shared, args.out_dir)
    training, scoring = Training(corpora), Scoring(corpora)
    supervised = training.sft()
    sft_model = package(supervised, args.out_dir / "packages/sft")
    grpo_model = package(training.grpo(supervised), args.out_dir / "packages/grpo")
    sft, grpo = (own_answers(scoring.of(model)) for model in (sft_model, grpo_model))
    better = grpo_model if is_better(grpo, sft) else sft_model
    if args.install:
        shutil.copytree(better, DEFAULT_FOLDER, dirs_exist_ok=True)

    print(table({"SFT": sft, "SFT, then GRPO": grpo}))
    print(f"\nUnchecked, GRPO adds {gain(grpo, sft)} to SFT. The model to ship is {better}.")
    print("`python -m benchmarks.reader.run fit` fits the check to an installed model.")


if __name__ == "__main__":
    main()

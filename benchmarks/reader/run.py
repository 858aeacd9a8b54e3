"""Makes and scores the check of the default model's answers. On 2 cores each step takes under an hour.

train: fine-tunes the reader, and installs its adapter in this checkout.
fit:   fits the confidence to the installed model and reader, and installs it.
score: prints the model card's figures, and the answers from documents for someone to judge.

`fit` and `score` keep the model's answers in --out-dir and carry on after a stop. Empty it after a change.
"""

import argparse
import os
from pathlib import Path

from benchmarks.ranking.corpora import Corpora
from benchmarks.reader.asking import asked
from benchmarks.reader.examples import examples
from benchmarks.reader.fit import fit
from benchmarks.reader.score import score_wikipedia, show_documents
from benchmarks.tiny.scoring import QUESTIONS_A_SET
from grepseek.agent.checking.confidence import SHIFTS, TREES
from grepseek.runtime.encoders.models import READER


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("step", choices=["train", "fit", "score"])
    parser.add_argument("--out-dir", type=Path, default=Path("runs/reader"))
    parser.add_argument("--count", type=int, default=QUESTIONS_A_SET, help="questions a set to score")
    args = parser.parse_args()
    args.out_dir.mkdir(parents=True, exist_ok=True)
    corpora = Corpora(Path(os.environ.get("GREPSEEK_SHARED", "../shared")), args.out_dir)
    if args.step == "train":
        from benchmarks.reader.train import train  # Only this needs PyTorch.

        train(examples(corpora), READER.adapter)
    elif args.step == "fit":
        fit(asked(corpora), TREES, SHIFTS)
    else:
        show_documents(corpora)
        score_wikipedia(corpora, args.count)


if __name__ == "__main__":
    main()

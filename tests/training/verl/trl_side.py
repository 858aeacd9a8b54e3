"""Run the script through TRL's trainer. verl's environment has no TRL, so its tests start this in .venv."""

import json
import sys
from pathlib import Path
from unittest.mock import patch

from grepseek.search.file.corpus import Corpus
from grepseek.training.trl.grpo import SearchTrainer
from tests.training import script, tiny


class Scripted(SearchTrainer):
    def _roll_out(self, *args):
        with patch(
            "grepseek.training.trl.grpo.BatchSampler", return_value=script.sampler(self.processing_class)
        ):
            return super()._roll_out(*args)

    def _calculate_rewards(self, *args):
        self.rewards = super()._calculate_rewards(*args)
        return self.rewards


def main(folder):
    path = tiny.write_corpus(folder / "corpus.jsonl")
    model = tiny.save_random_qwen(folder / "model", tiny.guessing_conversations(path))
    with Corpus(path) as corpus:
        trainer = Scripted(tiny.plan(script.recipe(), model, folder / "run"), script.QUESTIONS, corpus)
        trainer.model.train()
        batch = trainer._generate_and_score_completions([row for row in trainer.train_dataset for _ in "12"])
    rows = []
    for row in range(len(trainer.rewards)):
        prompt, response = batch["prompt_mask"][row].bool(), batch["completion_mask"][row].bool()
        rows.append(
            {
                "prompt": batch["prompt_ids"][row][prompt].tolist(),
                "response": batch["completion_ids"][row][response].tolist(),
                "mask": batch["tool_mask"][row][response].tolist(),
                "logprobs": batch["sampling_per_token_logps"][row][response].tolist(),
                "reward": trainer.rewards[row].item(),
            }
        )
    (folder / "trl.json").write_text(json.dumps(rows))


if __name__ == "__main__":
    main(Path(sys.argv[1]))

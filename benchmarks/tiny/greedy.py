"""A model's own answers, from greedy rollouts in PyTorch. In batches they take less time than `eval`."""

import json
import sys
from pathlib import Path

from benchmarks.ranking.corpora import Corpora
from benchmarks.tiny.scoring import scores_folder
from benchmarks.tiny.table import Results
from benchmarks.tiny.train import RECIPE
from grepseek.agent.record import read_record
from grepseek.evaluation.scoring import exact_match, token_f1
from grepseek.runs.folder import Row, write_json
from grepseek.training.chat_tokens import ChatTokens
from grepseek.training.recipe import load_recipe
from grepseek.training.rollout import Rollout, run_rollouts
from grepseek.training.sampler import BatchSampler
from grepseek.training.weights import load_tokenizer, load_trainable

_BATCH = 32


def own_answers(model: Path, sets: Results, corpora: Corpora) -> Results:
    """Each set's rows are kept once it is finished."""
    folder = scores_folder(corpora.folder, model)
    folder.mkdir(parents=True, exist_ok=True)
    for name, questions in sets.items():
        if not (kept := folder / f"{name}.json").exists():
            print(f"{model.name} answers {len(questions)} questions of {name}", file=sys.stderr)
            write_json(kept, {"rows": _rows(str(model), list(questions), corpora)})
    return {name: json.loads((folder / f"{name}.json").read_text())["rows"] for name in sets}


def _rows(model: str, questions: list[Row], corpora: Corpora) -> list[Row]:
    recipe, chat = load_recipe(RECIPE), ChatTokens(load_tokenizer(model))
    settings = read_record(model).over(recipe.episode.chosen())
    network = load_trainable(model, None).merge_and_unload()
    rollouts = [Rollout(row["question"], chat, settings, recipe.episode.response_tokens) for row in questions]
    run_rollouts(rollouts, BatchSampler(network, chat.end_token, 0, _BATCH), corpora.wikipedia())
    return [
        {
            "prediction": (answer := rollout.episode.answer),
            "stop_reason": rollout.episode.stop_reason,
            "n_tool_calls": rollout.measures()["calls"],
            "f1": token_f1(answer, row["golden_answers"]),
            "em": exact_match(answer, row["golden_answers"]),
        }
        for row, rollout in zip(questions, rollouts, strict=True)
    ]

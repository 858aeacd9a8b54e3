"""Answers many questions at once with the trainer's own sampler, which is twice as fast as `eval` on a CPU."""

from collections.abc import Sequence
from pathlib import Path

from grepseek import Corpus
from grepseek.agent.record import read_record
from grepseek.evaluation.scoring import exact_match, token_f1
from grepseek.progress import progress_bar
from grepseek.runs.folder import Journal, Row, read_rows
from grepseek.training.recipe import load_recipe

_BATCH = 48


def play(
    adapter: Path, corpus: Path, questions: Sequence[Row], journal: Path, **changes: object
) -> list[Row]:
    """A row for each question, greedily decoded. Those already in `journal` are not asked again."""
    done = {row["id"] for row in read_rows(journal)} if journal.exists() else set()
    if left := [row for row in questions if row["id"] not in done]:
        _answer(adapter, corpus, left, journal, changes)
    rows = {row["id"]: row for row in read_rows(journal)}
    return [rows[question["id"]] for question in questions]


def _answer(
    adapter: Path, corpus: Path, questions: list[Row], path: Path, changes: dict[str, object]
) -> None:
    from grepseek.training.chat_tokens import ChatTokens
    from grepseek.training.rollout import Rollout, run_rollouts
    from grepseek.training.sampler import BatchSampler
    from grepseek.training.weights import load_tokenizer, load_trainable, uses_bf16

    recipe = load_recipe("cpu")
    settings = read_record(str(adapter)).but(
        max_tokens_per_turn=recipe.episode.max_tokens_per_turn, **changes
    )
    chat = ChatTokens(load_tokenizer(str(adapter)))
    network = load_trainable(str(adapter), None, bf16=uses_bf16(recipe)).merge_and_unload()
    sample = BatchSampler(network, chat.end_token, 0, _BATCH // 2)
    with (
        Corpus(corpus) as searcher,
        Journal(path) as journal,
        progress_bar(path.stem, len(questions), "question") as bar,
    ):
        for start in range(0, len(questions), 4 * _BATCH):
            batch = questions[start : start + 4 * _BATCH]
            rollouts = [
                Rollout(row["question"], chat, settings, recipe.episode.response_tokens) for row in batch
            ]
            run_rollouts(rollouts, sample, searcher)
            for question, rollout in zip(batch, rollouts, strict=True):
                trajectory, golds = rollout.episode.trajectory(), question["golden_answers"]
                scores = {
                    "f1": token_f1(trajectory.answer, golds),
                    "em": exact_match(trajectory.answer, golds),
                }
                journal.append(trajectory.to_row() | scores | {"id": question["id"], "gold_answers": golds})
            bar.update(len(batch))

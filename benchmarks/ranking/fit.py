"""Fits the ranker's weights, and writes them into the package.

    python -m benchmarks.ranking.fit ../shared /tmp/ranking

It reads the Wikipedia train files and the model-written questions beside this file, and none of the
questions that the benchmark scores but those on the reports. Each kind of search gets the weights that
make the right passages likeliest under a softmax over its candidates.
"""

import argparse
import json
import random
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from importlib.resources import files
from pathlib import Path
from unittest.mock import patch

import numpy as np
import torch

from benchmarks.ranking.cases import OWN_QUESTIONS, Case, case_of, guessed_command, rows_of, training_rows
from benchmarks.ranking.corpora import Corpora
from benchmarks.reader.folders import written_folders
from grepseek import Corpus
from grepseek.base.terminal import progress_bar
from grepseek.search import OpenCorpus
from grepseek.search.assist import search
from grepseek.search.assist.rank import Pool, feature_names
from grepseek.text.passage import Passage
from grepseek.text.spelling import fold

_PENALTY = 1e-3
_MAY_BE_NEGATIVE = ("length",)
"""Every other feature is a way of fitting the words, which must never count against a passage."""
_AT_LEAST = {
    "own_opening": 1.0,
    "subject_as_written": 0.5,
    "subject_frequent": 0.5,
    "frequent": 0.2,
    "in_one_window": 0.15,
}
"""Most right passages here are the only ones of their articles, unlike wiki-18's, so these are not learnt."""
_SHARE_OF_THE_OTHER_SORT = 0.1
"""Documents' weights are also fitted a little to Wikipedia, and the reverse."""
_SHARES_OF_THE_OTHER_SORT = {("documents", "words"): 0.5}
"""Many folders are plain prose, with none of the headings and paths that tell so much in the guides."""
_SHARE_OF_EVERYDAY_FOLDERS = 0.5
_COMMANDS_A_QUESTION = 6
"""On documents, where questions are few."""


@dataclass(frozen=True)
class Example:
    features: np.ndarray
    """A row for each candidate."""
    right: np.ndarray
    kind: str


Group = tuple[float, str, list[Example]]
"""The examples of one corpus, after its share of the loss and its sort."""


def pool_of(corpus: OpenCorpus, case: Case) -> Pool | None:
    """The candidates that the real search ranks."""
    with patch.object(search, "best_first", wraps=search.best_first) as ranking:
        case.search(corpus, case.question)
    return ranking.call_args[0][0] if ranking.called else None


def example_of(pool: Pool, case: Case) -> Example:
    described = pool.features()
    passages = [Passage.parse(line[0].decode()) for line, _ in described]
    right = np.array([case.is_right(passage) for passage in passages], dtype=bool)
    if case.files:
        # A file has many passages, and the best is one with the answer.
        answers = [fold(answer) for answer in case.answers if answer not in ("Yes", "No")]
        answering = [
            is_right and any(map(fold(one.text).count, answers))
            for is_right, one in zip(right, passages, strict=True)
        ]
        right = np.array(answering) if any(answering) else right
    return Example(np.array([values for _, values in described], dtype=np.float32), right, pool.kind)


def examples_of(corpus: OpenCorpus, cases: Sequence[Case]) -> list[Example]:
    examples = []
    with progress_bar("gathering", len(cases), "searches") as bar:
        for case in cases:
            if (pool := pool_of(corpus, case)) and (example := example_of(pool, case)).right.any():
                examples += [example] * (not example.right.all())
            bar.update()
    return examples


def fit(groups: Iterable[tuple[float, Sequence[Example]]]) -> np.ndarray:
    """Each group has its share of the loss, however many examples it has."""
    weighted = [(share / len(examples), one) for share, examples in groups for one in examples]
    shares = torch.tensor([share for share, _ in weighted])
    features = torch.from_numpy(np.concatenate([one.features for _, one in weighted]))
    right = torch.from_numpy(np.concatenate([one.right for _, one in weighted]))
    owner = torch.repeat_interleave(torch.tensor([len(one.right) for _, one in weighted]))
    is_free = torch.tensor([name in _MAY_BE_NEGATIVE for name in feature_names()])
    least = torch.tensor([_AT_LEAST.get(name, 0.0) for name in feature_names()])
    roots = torch.full([features.shape[1]], 0.5, requires_grad=True)
    optimiser = torch.optim.LBFGS([roots], max_iter=200, line_search_fn="strong_wolfe")

    def log_sum(scores: torch.Tensor, owners: torch.Tensor) -> torch.Tensor:
        most = torch.full_like(shares, -torch.inf).scatter_reduce(0, owners, scores.detach(), "amax")
        return most + torch.zeros_like(shares).index_add(0, owners, (scores - most[owners]).exp()).log()

    def loss() -> torch.Tensor:
        optimiser.zero_grad()
        weights = torch.where(is_free, roots, least + roots**2)
        scores = features @ weights
        surprise = log_sum(scores, owner) - log_sum(scores[right], owner[right])
        total = shares @ surprise / shares.sum() + _PENALTY * weights @ weights
        total.backward()
        return total

    optimiser.step(loss)
    is_used = features.any(dim=0)
    return (torch.where(is_free, roots, least + roots**2) * is_used).detach().numpy()


def training_cases(corpora: Corpora) -> list[tuple[float, Corpus, list[Case]]]:
    """Each corpus, after its share of the loss. Every question is asked in words, and with commands."""
    rng = random.Random(0)
    wikipedia = list(
        training_rows(corpora.shared / "data/questions", corpora.shared / "commands/evidence.jsonl")
    )
    sets = [
        (1.0, corpora.wikipedia(), wikipedia[::2], 1),
        (1.0, corpora.wikipedia(1), wikipedia[1::2], 1),
        (1.5, corpora.guides(), rows_of(OWN_QUESTIONS / "guides.jsonl"), _COMMANDS_A_QUESTION),
        (1.0, corpora.many_reports(), rows_of(OWN_QUESTIONS / "reports.jsonl"), _COMMANDS_A_QUESTION),
    ]
    found = []
    for share, corpus, rows, repeats in sets:
        commands = [guessed_command(row, rng) for row in rows * repeats]
        bare = [replace(case, question="") for case in commands]
        found.append((share, corpus, [*map(case_of, rows if repeats > 1 else rows[::3]), *commands, *bare]))
    return found


def everyday_examples(corpora: Corpora) -> list[Example]:
    """Of the model-written folders: their own questions, and some that share no word with their answers."""
    paraphrases, examples = rows_of(OWN_QUESTIONS / "other_words_fit.jsonl"), []
    for name, corpus, rows in written_folders("training", corpora.folder):
        cases = [
            Case(row["question"], files=(row["file"],), answers=tuple(row["answers"]))
            for row in rows
            if row.get("file")
        ]
        examples += examples_of(
            corpus, cases + [case_of(row) for row in paraphrases if row["metadata"]["corpus"] == name]
        )
    return examples


def weights_of(groups: Sequence[Group], sort: str, kind: str) -> dict[str, float]:
    other_share = _SHARES_OF_THE_OTHER_SORT.get((sort, kind), _SHARE_OF_THE_OTHER_SORT)
    shared = (
        (share * (1 if own == sort else other_share), [one for one in examples if one.kind == kind])
        for share, own, examples in groups
    )
    rounded = zip(feature_names(), (round(float(weight), 2) for weight in fit(shared)), strict=True)
    return {name: weight for name, weight in rounded if abs(weight) > 0.03}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("shared", type=Path)
    parser.add_argument("folder", type=Path, help="where the corpora are made and kept")
    args = parser.parse_args()
    args.folder.mkdir(parents=True, exist_ok=True)
    corpora = Corpora(args.shared, args.folder)
    groups = [(_SHARE_OF_EVERYDAY_FOLDERS, "documents", everyday_examples(corpora))]
    for share, corpus, cases in training_cases(corpora):
        groups.append(
            (share, "documents" if corpus.holds_files() else "passages", examples_of(corpus, cases))
        )
    kinds = sorted({one.kind for *_, examples in groups for one in examples})
    stored = {
        sort: {kind: weights_of(groups, sort, kind) for kind in kinds} for sort in ("passages", "documents")
    }
    path = Path(str(files("grepseek.search.assist") / "weights.json"))
    path.write_text(json.dumps(stored, indent=2) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()

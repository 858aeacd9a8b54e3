"""Fits the check's confidence, and prints how it does on questions that each fit has not seen."""

import json
import zlib
from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import fmean, median_high
from typing import Any, NamedTuple

import lightgbm
import numpy as np

from benchmarks.reader.labels import rightness
from benchmarks.tiny.table import SETS
from grepseek.agent.checking.proposal import Proposal
from grepseek.agent.checking.question import AskedQuestion
from grepseek.agent.checking.signs import Signs
from grepseek.agent.checking.weighing import contest_of
from grepseek.base import progress_bar
from grepseek.evaluation.answered import RIGHT_F1
from grepseek.runs.folder import JsonRow
from grepseek.text import Passage

_FOLDS, _TREES = 6, 400
_SETTINGS = {"objective": "cross_entropy", "learning_rate": 0.04, "max_depth": 4, "min_data_in_leaf": 30}
_SETTINGS |= {"feature_fraction_bynode": 0.15, "lambda_l2": 10, "max_bin": 63, "seed": 0, "verbose": -1}
# A sign that can only help, or only hurt, carries over better to other documents.
_HELPING = """logit chance chance_of_its_like chance_elsewhere relevance passage_relevance agreement fits
    words_in_passage words_in_context words_near words_before words_anywhere words_with_a_link words_in_title
    title_in_question""".split()
_HURTING = """rival_here rival_above rival_below rank words_missing names_missing names_nowhere
    repeats_question""".split()
_THRESHOLDS = (0.5, 0.6, 0.65, 0.7, 0.75, 0.8)


class Case(NamedTuple):
    group: str
    fold: int
    has_answer: bool
    signs: list[Signs]
    rightness: list[float]
    corpus_bytes: int


def fit(asked: Mapping[str, Sequence[JsonRow]], target: Path, shifts_target: Path) -> None:
    cases = _cases(asked)
    logits, scores = np.full(len(cases), -np.inf), np.zeros(len(cases))
    for fold in range(_FOLDS):
        model = _trained([case for case in cases if case.fold != fold])
        for at, case in enumerate(cases):
            if case.fold == fold and case.signs:
                predicted = model.predict(_matrix([case]), raw_score=True)
                logits[at], scores[at] = predicted.max(), case.rightness[predicted.argmax()]
    # The trees rate every candidate. This turns the best one's rating into the chance that it is right.
    scale, shift = _calibration(logits[np.isfinite(logits)], scores[np.isfinite(logits)] >= RIGHT_F1)
    logits, shifts = scale * logits + shift, []
    for group in ("folders", "guides"):
        own = np.array([case.group == group and bool(case.signs) for case in cases])
        size = median_high(case.corpus_bytes for case in cases if case.group == group)
        shifts.append([size, round(_shift(logits[own], scores[own] >= RIGHT_F1), 3)])
        logits[own] += shifts[-1][1]
    shifts_target.write_text(json.dumps(shifts) + "\n")
    _show(cases, 1 / (1 + np.exp(-logits)), scores)
    dumped = _trained(cases).dump_model()
    trees = [_tree(each["tree_structure"], dumped["feature_names"], scale) for each in dumped["tree_info"]]
    lines = (json.dumps(tree, separators=(",", ":")) for tree in [round(shift, 4), *trees])
    target.write_text("[\n" + ",\n".join(lines) + "\n]\n")


def _cases(asked: Mapping[str, Sequence[JsonRow]]) -> list[Case]:
    cases = []
    with progress_bar("reading", sum(map(len, asked.values())), "question") as bar:
        for name, rows in asked.items():
            is_a_folder = name not in (*SETS, "absent", "guides")
            for row in rows:
                passages = [Passage(**each) for each in row["passages"]]
                contest = contest_of(
                    AskedQuestion(row["question"]), passages, Proposal.of(row["proposal"], row["searches"])
                )
                # A written folder's questions are held out together, since they share their documents.
                fold = list(asked).index(name) if is_a_folder else zlib.crc32(row["question"].encode())
                right = [rightness(span, row) for span in contest.spans]
                group = "folders" if is_a_folder else name
                cases.append(
                    Case(
                        group,
                        fold % _FOLDS,
                        bool(row["golden_answers"]),
                        contest.signs(),
                        right,
                        row["corpus_bytes"],
                    )
                )
                bar.update()
    return cases


def _matrix(cases: Sequence[Case]) -> np.ndarray:
    return np.array([list(signs.values()) for case in cases for signs in case.signs], dtype=float)


def _trained(cases: Sequence[Case]) -> lightgbm.Booster:
    names = list(next(case.signs[0] for case in cases if case.signs))
    directions = [(name in _HELPING) - (name in _HURTING or name.endswith("_behind")) for name in names]
    # F1 alone picks the most exact span, and being right alone is best at knowing when to withhold it.
    labels = [(each + (each >= RIGHT_F1)) / 2 for case in cases for each in case.rightness]
    data = lightgbm.Dataset(_matrix(cases), labels, feature_name=names)
    return lightgbm.train(_SETTINGS | {"monotone_constraints": directions}, data, _TREES)


def _calibration(logits: np.ndarray, is_right: np.ndarray) -> tuple[float, float]:
    inputs, weights = np.stack([logits, np.ones_like(logits)], 1), np.zeros(2)
    for _ in range(20):  # Newton's method
        chance = 1 / (1 + np.exp(-inputs @ weights))
        curvature = inputs.T @ (inputs * (chance * (1 - chance))[:, None])
        weights += np.linalg.solve(curvature, inputs.T @ (is_right - chance))
    return float(weights[0]), float(weights[1])


def _shift(logits: np.ndarray, is_right: np.ndarray) -> float:
    """With it, as many are expected to be right as are."""
    shifts = np.arange(-3, 3, 0.01)
    expected = (1 / (1 + np.exp(-logits[:, None] - shifts))).sum(axis=0)
    return float(shifts[np.abs(expected - is_right.sum()).argmin()])


def _tree(node: Mapping[str, Any], names: Sequence[str], scale: float) -> Any:
    if "leaf_value" in node:
        return round(scale * node["leaf_value"], 4)
    branches = (_tree(node[side], names, scale) for side in ("left_child", "right_child"))
    return [names[node["split_feature"]], round(node["threshold"], 4), *branches]


def _show(cases: Sequence[Case], chances: np.ndarray, scores: np.ndarray) -> None:
    print("Answered/right at", *_THRESHOLDS)
    for group in dict.fromkeys(case.group for case in cases):
        own = np.array([case.group == group for case in cases])
        given = (own & (chances >= threshold) for threshold in _THRESHOLDS)
        cells = (f"{each.sum() / own.sum():.3f}/{(scores[each] >= RIGHT_F1).mean():.3f}" for each in given)
        f1 = [
            score
            for case, score in zip(cases, scores, strict=True)
            if case.group == group and case.has_answer
        ]
        print(f"{group:9}", *cells, f"F1 {fmean(f1):.3f}" if f1 else "")

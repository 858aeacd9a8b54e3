"""From a corpus alone to a model that is trained on it, and scored on documents that were held out."""

import json
import logging
import os
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from time import perf_counter
from typing import Any

from grepseek.agent import Agent
from grepseek.base import GrepSeekError, needs_extra, setting
from grepseek.evaluation import Run, evaluate, write_report
from grepseek.models import (
    DEFAULT_BASE,
    DEFAULT_MODEL,
    DEFAULT_REQUEST_TIMEOUT,
    DEFAULTS,
    ModelDescription,
    Replier,
    Settings,
    open_model,
    record_of,
)
from grepseek.runs import (
    MANIFEST,
    OtherSettings,
    check_outside_corpus,
    claim_run_folder,
    corpus_fingerprint,
    read_manifest,
    read_rows,
    stored_settings,
    write_json,
)
from grepseek.search import Globs, Locations, OpenCorpus, Searcher
from grepseek.training.data.coldstart.folder import SFT, TRACES
from grepseek.training.data.coldstart.make import cold_start
from grepseek.training.data.outcome import DropReason
from grepseek.training.data.questions import make as made
from grepseek.training.data.questions.drawing import TEST, TRAIN
from grepseek.training.data.teacher import Teacher, check_parallel, open_teacher
from grepseek.training.inputs import StrPath, open_passages
from grepseek.training.plan import ADAPTER, MODEL, TrainingPlan
from grepseek.training.recipe import Overrides, as_changes, load_recipe
from grepseek.training.stages import train_grpo, train_sft

RECIPE = "cpu"
SUMMARY = "summary.json"
REPORT = "report.html"
_PILOT = 5
_FEWEST_TO_SHOW_A_CHANGE = 20
_BRIEF_HEAD = 2
_TOKENS_OF_BRIEF_OUTPUT = 512
_VERDICTS = {1: "improved", 0: "no clear change", -1: "worse"}
_log = logging.getLogger(__name__)


def train_adapt(
    corpus: Searcher | Locations,
    out_dir: StrPath,
    *,
    teacher: str | Replier | None = None,
    base_url: str | Sequence[str] | None = None,
    api_key: str | None = None,
    extra_body: Mapping[str, Any] | None = None,
    headers: Mapping[str, str] | None = None,
    request_timeout: float = DEFAULT_REQUEST_TIMEOUT,
    count: int | None = None,
    parallel: int | None = None,
    model: StrPath | None = None,
    recipe: StrPath | None = None,
    overrides: Overrides = (),
    sketch: bool = True,
    resume: bool = False,
    encoding: str | None = None,
    exclude: Globs = (),
    include: Globs = (),
) -> dict[str, Any]:
    """Make questions, train on most, score on the rest, and return the contents of `summary.json`.

    Args:
        corpus: An open corpus, or its location as for `open_corpus`.
        out_dir: The folder for the run. An earlier run there is never overwritten.
        teacher, base_url, api_key, extra_body, headers, request_timeout, count, parallel: As for
            `make_questions`.
        model: The model to train. The default is the tiny one, or else the recipe's if that has another.
        recipe: "cpu", which is the default, "lora" or a TOML file.
        overrides: Changes to the recipe, such as {"grpo.steps": 20}.
        sketch: Whether to build and use the sketch of a corpus that is given by its location.
        resume: Carry on the run in `out_dir`, with the choices that it stored. `overrides` add to those.
        encoding: That of documents that are not UTF-8 and have no byte-order mark.
        exclude, include: As for `open_corpus`.

    Example:
        >>> train_adapt("notes", "runs/adapt", teacher="ollama:qwen3.5")["verdict"]
    """
    if int(os.environ.get("WORLD_SIZE", "1")) > 1:
        raise GrepSeekError("adapt runs in one process: on several GPUs, run its stages one by one")
    check_parallel(parallel)
    folder = Path(out_dir).expanduser()
    given = {
        "count": count,
        "model": model and os.fspath(model),
        "recipe": recipe and os.fspath(recipe),
    }
    defaults = {"count": made.COUNT, "model": None, "recipe": RECIPE}
    earlier = stored_settings(folder) if resume else {}
    choices: dict[str, Any] = {
        name: earlier.get(name, default) if given[name] is None else given[name]
        for name, default in defaults.items()
    }
    choices["overrides"] = earlier.get("overrides", {}) | dict(as_changes(overrides))
    for key, value in choices["overrides"].items():
        stage = "sft" if key.startswith("sft.") else "grpo"
        if earlier and value != earlier["overrides"].get(key) and (folder / stage / MODEL).exists():
            raise GrepSeekError(
                f"{key} cannot change, as {folder / stage} is done; choose another {setting('out_dir')}"
            )
    with open_passages(corpus, sketch, encoding, exclude, include) as searcher:
        check_outside_corpus(folder, searcher)
        stages = _Stages(searcher, folder, choices)
        settings, known = choices | {"model": stages.model}, corpus_fingerprint(searcher)
        outputs = [f"questions/{made.ATTEMPTS}", SUMMARY]
        are_in_use = (folder / "coldstart" / MANIFEST).exists()
        # A stage that has begun refuses for itself a change that it cannot take.
        changeable = ["overrides"] if are_in_use else ["overrides", "count"]
        with claim_run_folder(
            folder, settings, outputs=outputs, resume=resume, corpus=known, changeable=changeable
        ):
            if not are_in_use:
                if not stages.has_questions(choices["count"]):
                    opener = partial(
                        open_teacher, teacher, base_url, api_key, extra_body, request_timeout, headers=headers
                    )
                    stages.make_questions(opener, choices["count"], parallel)
                stages.check_questions(choices["count"])
            try:
                stages.cold_start()
                return stages.compare(stages.train())
            except OtherSettings:
                # A change that was refused must not stay stored, or no later resume could run.
                if earlier and (manifest := read_manifest(folder)):
                    write_json(folder / MANIFEST, manifest | {"settings": earlier})
                raise


class _Stages:
    """Each has a folder of its own. Each carries on from what that holds."""

    def __init__(self, searcher: OpenCorpus, folder: Path, choices: dict[str, Any]) -> None:
        self.searcher, self.folder, self.overrides = searcher, folder, choices["overrides"]
        recipe = load_recipe(choices["recipe"], self.overrides)
        default = DEFAULT_MODEL if recipe.sft.model == DEFAULT_BASE else recipe.sft.model
        self.model: str = choices["model"] or default
        room = recipe.episode.tool_max_tokens or DEFAULTS.tool_max_tokens
        is_trained = record_of(ModelDescription.of_files(self.model)) is not None
        style = DEFAULTS if is_trained else Settings(assist=True, brief=room <= _TOKENS_OF_BRIEF_OUTPUT)
        self.plan = TrainingPlan.of("sft", recipe, self.model, folder, corpus=searcher, data=style)

    def has_questions(self, count: int) -> bool:
        summary = self.folder / "questions" / made.SUMMARY
        return summary.exists() and json.loads(summary.read_bytes())["kept"] == count

    def make_questions(self, opener: Callable[..., Teacher], count: int, parallel: int | None) -> None:
        with needs_extra("train", "Training"):
            from grepseek.training.trl.estimate import training_seconds
        folder = self.folder / "questions"
        teacher = opener(stored_settings(folder))
        seed = self.plan.recipe.seed
        ask = partial(made.make_questions_with, self.searcher, folder, teacher, seed=seed, resume=True)
        pilot = min(count, max(_PILOT, parallel or teacher.parallel))
        test = round(count * made.TEST_SHARE)
        seconds = training_seconds(self.plan, count - test, test)
        before, started = self._kept(), perf_counter()
        if before < count:
            _log.info("timing the teacher on a few questions")
            ask(count=min(count, before + pilot), parallel=parallel)
        each = (perf_counter() - started) / max(1, self._kept() - before)
        seconds = {"questions": each * max(0, count - self._kept())} | seconds
        parts = ", ".join(f"{stage} {_duration(time)}" for stage, time in seconds.items())
        _log.info("this will take roughly %s more (%s)", _duration(sum(seconds.values())), parts)
        _log.info("stage 1 of 5: questions")
        summary = ask(count=count, parallel=parallel)
        if summary["kept"] < count and DropReason.FAILURE in summary["dropped"]:
            raise GrepSeekError(
                f"failures left too few questions; {folder / made.ATTEMPTS} gives the causes. "
                f"Resume to retry them, or with {setting('count', summary['kept'])} to go on without them"
            )

    def check_questions(self, count: int) -> None:
        for split, least in ((TRAIN, self.plan.recipe.grpo.questions), (TEST, 1)):
            path = self._questions(split)
            if (found := sum(bool(row["golden_answers"]) for row in read_rows(path))) < least:
                remedy = f"add documents or change the teacher, and choose another {setting('out_dir')}"
                remedy = f"resume with a higher {setting('count')}" if self._kept() >= count else remedy
                raise GrepSeekError(f"{path} has {found} questions with answers, and needs {least}: {remedy}")
        if found < _FEWEST_TO_SHOW_A_CHANGE:
            _log.warning(
                "warning: with %d questions held out, a change can hardly be told from chance", found
            )

    def cold_start(self) -> None:
        folder, settings = self.folder / "coldstart", self.plan.settings
        if not (self.folder / "sft" / MANIFEST).exists():
            _log.info("stage 2 of 5: cold start")
            taught = {"assist", "brief", "system_prompt", "max_turns", "tool_max_tokens", "context_tokens"}
            rules: dict[str, Any] = settings.model_dump(include=taught)
            if stored_settings(folder) and self.plan.recipe.episode.system_prompt is None:
                del rules["system_prompt"]  # The default may have changed, and the stored one holds.
            rules["tokenizer"] = settings.tokenizer or self.plan.model
            rules |= {"head": _BRIEF_HEAD if settings.brief else None, "seed": self.plan.recipe.seed}
            cold_start(self.searcher, self._questions(TRAIN), folder, **rules, resume=True)
        if not (folder / SFT).stat().st_size:
            raise GrepSeekError(f"no question gave a trajectory; {folder / TRACES} says why")

    def train(self) -> Path:
        shared: dict[str, Any] = {
            "recipe": self.plan.recipe.name,
            "overrides": self.overrides,
            "resume": True,
        }
        sft, grpo = self.folder / "sft", self.folder / "grpo"
        if not (sft / MODEL).exists():
            _log.info("stage 3 of 5: SFT")
            train_sft(self.folder / "coldstart", sft, model=self.model, **shared)
        if not (grpo / MODEL).exists():
            _log.info("stage 4 of 5: GRPO")
            train_grpo(self.searcher, self._questions(TRAIN), grpo, model=_lightest(sft), **shared)
        return _lightest(grpo)

    def compare(self, trained: Path) -> dict[str, Any]:
        """Both models get the same limits, and decode greedily, so that only training differs."""
        limits = {"assist", "max_turns", "tool_max_tokens", "max_tokens_per_turn"}
        for name, model in (("before", self.model), ("after", str(trained.resolve()))):
            _log.info("stage 5 of 5: scoring the model %s training", name)
            rules = self.plan.settings.model_dump(include=limits)
            agent = Agent(self.searcher, open_model(model), temperature=0, **rules)
            evaluate(agent, self._questions(TEST), self.folder / name, resume=True)
        runs = [Run.find(self.folder / name) for name in ("before", "after")]
        (change,) = write_report(runs, self.folder / REPORT)
        summary = {
            "verdict": _VERDICTS[change.direction],
            "questions": change.n,
            "f1_before": change.first_f1,
            "f1_after": change.second_f1,
            "f1_change": change.f1.mean,
            "f1_change_interval": list(change.f1.interval),
            "model": str(trained),
            "report": str(self.folder / REPORT),
            "format_version": 1,
        }
        write_json(self.folder / SUMMARY, summary)
        return summary

    def _questions(self, split: str) -> Path:
        return self.folder / "questions" / made.FILES[split]

    def _kept(self) -> int:
        attempts = self.folder / "questions" / made.ATTEMPTS
        return sum(row["kept"] for row in read_rows(attempts)) if attempts.exists() else 0


def _lightest(run: Path) -> Path:
    return run / ADAPTER if (run / ADAPTER).exists() else run / MODEL


def _duration(seconds: float) -> str:
    return f"{seconds / 3600:.1f} h" if seconds >= 5400 else f"{max(1, round(seconds / 60))} min"

"""The stages of the default model's training, as real commands."""

from pathlib import Path

from benchmarks.command import grepseek
from benchmarks.ranking.corpora import Corpora
from benchmarks.tiny.slices import guide_questions, slices, unanswerable, write_sets, write_without_support
from grepseek.runs.folder import JsonRow
from grepseek.training.recipe import load_recipe

RECIPE = "cpu"
_recipe = load_recipe(RECIPE)
_GRPO = {"steps": 16, "questions": 12, "rollouts": 16, "sampling_batch": 192, "temperature": 0.7}


def stage(command: str, out_dir: Path, last_written: str, **flags: object) -> Path:
    """Run a stage, or what is left of it."""
    if not (out_dir / last_written).exists():
        grepseek(f"{command} --resume", out_dir=out_dir, **flags)
    return out_dir


class Training:
    def __init__(self, corpora: Corpora) -> None:
        self._corpora, self._folder = corpora, corpora.folder
        self._parts = slices(corpora.shared / "data/questions")
        absent = [
            row for part in ("absent", "grpo-absent") for rows in self._parts[part].values() for row in rows
        ]
        self._wikipedia = write_without_support(
            corpora.wikipedia().path, absent, self._folder / "train.jsonl"
        )

    def cold_starts(self) -> list[Path]:
        guides = self._corpora.guides().path
        about_guides = {"guides": guide_questions(guides)} | self._absent("guides-absent")
        return [
            self._cold_start(
                "wikipedia", "--assist", self._wikipedia, self._parts["wikipedia"] | self._absent("absent")
            ),
            self._cold_start("guides", "--assist", guides, about_guides),
            # Under --exact, find is an error, and the model has to go on with rg.
            self._cold_start("exact", "", self._wikipedia, self._parts["exact"]),
        ]

    def sft(self) -> Path:
        data = self.cold_starts()
        return (
            stage("train sft --assist", self._folder / "sft", "model", recipe=RECIPE, input=data) / "adapter"
        )

    def grpo(self, start: Path) -> Path:
        """On HotpotQA alone, since only there does a second search pay."""
        command = "train grpo " + " ".join(f"--set grpo.{key}={value}" for key, value in _GRPO.items())
        sets = write_sets(self._folder / "questions/grpo", {"hotpotqa": self._parts["grpo"]["hotpotqa"]})
        flags = {"recipe": RECIPE, "model": start, "input": sets, "corpus": self._wikipedia}
        return stage(command, self._folder / "grpo", "model", **flags) / "adapter"

    def _absent(self, part: str) -> dict[str, list[JsonRow]]:
        return {f"{name}-absent": unanswerable(rows) for name, rows in self._parts[part].items()}

    def _cold_start(self, name: str, mode: str, corpus: Path, sets: dict[str, list[JsonRow]]) -> Path:
        prompt = self._folder / "prompt.txt"
        prompt.write_text(_recipe.episode.system_prompt or "")
        return stage(
            f"coldstart --tutor labels --brief --head 2 --recovery-share 0 {mode}",
            self._folder / "coldstart" / name,
            "summary.json",
            input=write_sets(self._folder / "questions" / name, sets),
            corpus=corpus,
            system_prompt=prompt,
            tokenizer=_recipe.sft.model,
            max_assistant_turns=_recipe.episode.max_turns,
            tool_max_tokens=_recipe.episode.tool_max_tokens,
        )

"""From the arguments that name a teacher to the teacher, and to what a run stores about it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from grepseek.base import GrepSeekError, config_path, setting
from grepseek.models import (
    DEFAULT_MODEL,
    DEFAULT_REQUEST_TIMEOUT,
    ModelDescription,
    Replier,
    ServerPool,
    as_model,
    default_choice,
    is_default,
    open_model,
)
from grepseek.training.data.teacher import PAPER_SAMPLING, Teacher

PARALLEL_PER_SERVER = 32
MAX_PARALLEL = 512


@dataclass(frozen=True, slots=True)
class OpenTeacher:
    teacher: Teacher
    facts: dict[str, Any]
    """What a resumed run must not change."""
    parallel: int
    """How many requests are worth having in flight."""


@dataclass(frozen=True, slots=True)
class TeacherChoice:
    model: str | Replier | None = None
    base_url: str | Sequence[str] | None = None
    api_key: str | None = None
    extra_body: Mapping[str, Any] | None = None
    request_timeout: float = DEFAULT_REQUEST_TIMEOUT

    def open(self, earlier: Mapping[str, Any]) -> OpenTeacher:
        """`earlier` has the `facts` of a run that is being resumed."""
        models = self._models()
        described = ServerPool(models).describe()
        # A model that the user made for one server has sampling of its own, even if that is none.
        is_made = not isinstance(self.model, str | None) and len(described.servers) == 1
        sampling = _own_fields(described) if is_made else earlier.get("sampling", PAPER_SAMPLING)
        fields = dict(earlier.get("extra_body", {}) if self.extra_body is None else self.extra_body)
        facts = {"model": described.name, "weights": described.weights}
        # A desktop server queues what it cannot take at once, and the wait counts against the timeout.
        batches = (min(as_model(each).describe().batch_size, PARALLEL_PER_SERVER) for each in models)
        return OpenTeacher(
            Teacher(models, sampling, sampling | fields if is_made else fields),
            facts | {"sampling": sampling, "extra_body": fields},
            min(sum(batches), MAX_PARALLEL),
        )

    def _models(self) -> list[Replier]:
        """One for each server, since each has its own share of the requests in flight."""
        name, key = self.model, self.api_key
        urls = [self.base_url] if isinstance(self.base_url, str) else list(self.base_url or [])
        if not isinstance(name, str | None):
            if urls:
                raise GrepSeekError("base_url goes with a teacher's name, not with a model that is open")
            return [name]
        if not name and not urls:
            choice = default_choice()
            name, urls, key = choice.model, [choice.base_url or ""], key or choice.api_key
        if not any(urls) and is_default(name or DEFAULT_MODEL):
            raise GrepSeekError(
                "this needs a teacher, a chat model that can follow instructions: give "
                f"{setting('teacher')} a "
                f"PROVIDER:NAME (such as ollama:qwen3.5), or {setting('base_url')}, or "
                f"set a model in {config_path()}"
            )
        return [
            open_model(name, url, api_key=key, request_timeout=self.request_timeout) for url in urls or [""]
        ]


def check_parallel(parallel: int | None) -> None:
    if parallel is not None and not 0 < parallel <= MAX_PARALLEL:
        raise GrepSeekError(f"{setting('parallel')} is at least 1 and at most {MAX_PARALLEL}")


def _own_fields(teacher: ModelDescription) -> dict[str, Any]:
    """What a teacher that the user made adds to each request."""
    chosen = teacher.chosen
    sampling = {"temperature": chosen.temperature, "top_p": chosen.top_p}
    sampling["max_tokens"] = chosen.max_tokens_per_turn or None
    return {name: value for name, value in sampling.items() if value is not None} | dict(teacher.extra_body)

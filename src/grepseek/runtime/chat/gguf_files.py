"""The GGUF file that a model's name stands for: a file, or one from a folder or a Hub repository."""

import logging
import os
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from grepseek.base import GrepSeekError, fetching, hub_file, setting

_PREFERRED = ("Q4_K_M", "Q8_0")
_PART = re.compile(r"-\d{5}-of-(\d{5})\.gguf$")
_NOT_A_MODEL = re.compile(r"^(?!.*[Qq]\d).*imatrix|(?:mtp|eagle3|dflash|dspark)-")
"""The data of a quantisation, or a head that only drafts tokens."""
_HUB_NAME = re.compile(r"(\w[\w.-]*/[\w.-]+)(?::([\w./-]+))?")
_log = logging.getLogger(__name__)


def download_remedy() -> str:
    return f"Check the name and the network, or use a server with {setting('base_url')}."


def find_gguf(name: str) -> Path | None:
    """None if the name has weights in another format, or none."""
    path = Path(os.path.expanduser(name))  # noqa: PTH111  The method raises for an unknown user.
    if path.is_dir():
        chosen = _choose(name, [each.name for each in path.iterdir()], "")
        return _checked(path / chosen[0]) if chosen else None
    if path.is_file() or (name.lower().endswith(".gguf") and ":" not in name):
        return _checked(path)
    if not (hub_name := _HUB_NAME.fullmatch(name)):
        return None
    repository, wanted = hub_name.groups("")
    cached = cached_files(repository)
    if not wanted and _has_other_weights(cached):
        return None
    chosen = _cached_choice(repository, cached, wanted or _PREFERRED[0])
    if not chosen:
        try:
            listed = _listed_files(repository)
        except GrepSeekError:
            # With no network, what was fetched before will do.
            if not (listed := [file for file in cached if file.endswith(".gguf")]):
                raise
            _log.info("the Hub cannot be reached, so a cached file of %s is used", repository)
        chosen = _choose(repository, listed, wanted)
        if not set(chosen) <= set(cached):
            _log.info("downloading %s of %s, which happens once", chosen[0], repository)
    paths = [hub_file(repository, part, kind="model", remedy=download_remedy()) for part in chosen]
    return _checked(paths[0]) if paths else None


def _has_other_weights(names: Iterable[str]) -> bool:
    return any(name.endswith(".safetensors") or name.startswith("pytorch_model") for name in names)


def _cached_choice(repository: str, cached: list[str], wanted: str) -> list[str]:
    with suppress(GrepSeekError):
        if set(chosen := _choose(repository, cached, wanted)) <= set(cached):
            return chosen
    return []


def _choose(where: str, names: Iterable[str], wanted: str) -> list[str]:
    """The parts of one model, in order."""
    names = sorted(names)
    if not wanted and _has_other_weights(names):
        return []
    models = [name for name in names if name.endswith(".gguf") and _is_model(name)]
    models = list(dict.fromkeys(_PART.sub(r"-00001-of-\1.gguf", name) for name in models))
    fitting = (
        name
        for kind in ([wanted] if wanted else _PREFERRED)
        for name in models
        if re.search(rf"(?:^|[-_./]){re.escape(kind)}(?:$|[-./])", name, re.I)
    )
    if first := next(fitting, models[0] if len(models) == 1 and not wanted else None):
        count = int(part[1]) if (part := _PART.search(first)) else 1
        return [first.replace("-00001-of-", f"-{number:05}-of-") for number in range(1, count + 1)]
    if models:
        raise GrepSeekError(f"say which GGUF file of {where} to run. It has {', '.join(models[:30])}")
    if wanted:
        raise GrepSeekError(f"{where} has no GGUF file, so leave out :{wanted}")
    return []


def _is_model(path: str) -> bool:
    """A projector is a vision model's second file. A whole model may have MTP in capitals in its name."""
    return "mmproj" not in path.lower() and not _NOT_A_MODEL.search(path.rpartition("/")[2])


def cached_files(repository: str) -> list[str]:
    from huggingface_hub import constants

    folder = Path(constants.HF_HUB_CACHE, f"models--{repository.replace('/', '--')}")
    try:
        snapshot = folder / "snapshots" / (folder / "refs/main").read_text().strip()
    except OSError:
        return []
    return [str(path.relative_to(snapshot)) for path in snapshot.rglob("*") if path.is_file()]


def _listed_files(repository: str) -> list[str]:
    from huggingface_hub import HfApi

    with fetching(f"the model {repository}", download_remedy()):
        return list(HfApi().list_repo_files(repository))


def _checked(path: Path) -> Path:
    try:
        with path.open("rb") as file:
            is_gguf = file.read(4) == b"GGUF"
    except OSError as error:
        raise GrepSeekError(f"cannot load a model from {path}: {error.strerror}") from error
    if not is_gguf:
        raise GrepSeekError(f"{path} is not a GGUF file. For other weights, name their folder")
    return path.absolute()

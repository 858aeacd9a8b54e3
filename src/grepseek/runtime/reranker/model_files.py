"""The model's files in the user's cache, fetched and converted the first time."""

import logging
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from grepseek.base import (
    GrepSeekError,
    cache_dir,
    holding_off_forks,
    hub_file,
    in_background,
    replacing,
    sole_writer,
)
from grepseek.runtime.reranker.unavailable import RerankerUnavailable

NAME = "cross-encoder/ms-marco-MiniLM-L6-v2"
HUB_SECONDS = 5.0
RETRY_SECONDS = 300.0

_FOLDER = "ms-marco-MiniLM-L6-v2.1"
"""The last number counts changes to the conversion."""
_WEIGHTS = "model.safetensors"
_SOURCES = ("config.json", "tokenizer.json", _WEIGHTS)
_log = logging.getLogger(__name__)


class ModelFiles(NamedTuple):
    weights: Path
    tokenizer: Path


def model_files() -> ModelFiles:
    """Once they are there, neither the network nor the Hub's own cache is needed."""
    folder = cache_dir().absolute() / "rerank" / _FOLDER
    files = ModelFiles(folder / "model.gguf", folder / "tokenizer.json")
    try:
        if not _exist(files):
            folder.mkdir(parents=True, exist_ok=True)
            (folder / ".lock").touch()  # a cache that cannot be written is found before the download
            sources = _fetch(folder / ".hub-was-silent")
            # A forked child would hold the lock for as long as it lived.
            with holding_off_forks(), sole_writer(folder, wait=True):
                if not _exist(files):
                    _store(files, *sources)
    except OSError as error:
        cause = error.strerror or error
        raise RerankerUnavailable(f"cannot write the reranker to {folder}: {cause}") from error
    return files


def _exist(files: ModelFiles) -> bool:
    return all(path.exists() for path in files)


def _fetch(silence: Path) -> list[Path]:
    from huggingface_hub import try_to_load_from_cache

    missing = [name for name in _SOURCES if not isinstance(try_to_load_from_cache(NAME, name), str)]
    if missing:
        _check_hub(missing[0], silence)
    if _WEIGHTS in missing:
        _log.info("downloading %s (91 MB), which happens once", NAME)
    try:
        return [hub_file(NAME, name, kind="model", remedy="") for name in _SOURCES]
    except GrepSeekError as error:
        raise RerankerUnavailable(str(error).rstrip(". ")) from error


def _check_hub(name: str, silence: Path) -> None:
    """A download would try again for minutes, while a search waits for it."""
    from huggingface_hub import constants, get_hf_file_metadata, hf_hub_url

    def unreachable(cause: str) -> RerankerUnavailable:
        return RerankerUnavailable(f"cannot fetch {NAME} from the Hugging Face Hub: {cause}")

    if constants.HF_HUB_OFFLINE:
        raise unreachable("HF_HUB_OFFLINE is set")
    # Noted in a file, since each search from a shell is a new process and would wait again.
    with suppress(FileNotFoundError):
        if abs(time.time() - silence.stat().st_mtime) < RETRY_SECONDS:
            raise unreachable("it did not answer when last tried, minutes ago at most")
    # On a thread, since the client's timeout does not cover looking up the host's name.
    asked = in_background(lambda: get_hf_file_metadata(hf_hub_url(NAME, name), timeout=2 * HUB_SECONDS))
    try:
        error = asked.exception(HUB_SECONDS)
    except TimeoutError:
        silence.touch()
        raise unreachable(f"it did not answer in {HUB_SECONDS:g} seconds") from None
    if error:
        said = str(error).strip().partition("\n")[0].rstrip(".")
        raise unreachable(said or type(error).__name__) from error


def _store(files: ModelFiles, config: Path, tokenizer: Path, weights: Path) -> None:
    from grepseek.runtime.reranker.conversion import convert

    with replacing(files.tokenizer) as file:
        file.write(tokenizer.read_bytes())
    with replacing(files.weights) as file:
        try:
            convert(config, weights, Path(file.name))
        except OSError:
            raise
        except Exception as error:  # `safetensors` raises nothing narrower.
            raise RerankerUnavailable(
                f"the download of {NAME} is damaged: delete {weights.parents[2]}, and it is fetched again"
            ) from error

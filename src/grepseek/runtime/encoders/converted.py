"""An encoder's converted copy in the cache, fetched and made the first time that it is used."""

import logging
import time
from contextlib import suppress
from pathlib import Path

from grepseek.base import GrepSeekError, hub_file, in_background
from grepseek.runtime.cache import ConvertedModel
from grepseek.runtime.chat.model_folder import weights_digest
from grepseek.runtime.encoders.models import WEIGHTS_FILE, EncoderModel

HUB_SECONDS = 5.0
RETRY_SECONDS = 300.0

_VERSION = 2
"""It counts changes to the conversion."""
_log = logging.getLogger(__name__)


def converted_encoder(model: EncoderModel) -> ConvertedModel:
    changes = f"-{weights_digest(str(model.adapter))}" if model.adapter else ""
    name = f"{Path(model.name).name}{changes}.{_VERSION}"
    copy = ConvertedModel(model.group, name, model.label, WEIGHTS_FILE)
    if not copy.is_cached():
        copy.check_writable()
        config, tokenizer, weights = _fetch(model, copy.folder.with_name(".hub-was-silent"))
        copy.store(tokenizer, lambda target: _convert(model, config, weights, target))
    return copy


def _fetch(model: EncoderModel, silence: Path) -> list[Path]:
    from huggingface_hub import try_to_load_from_cache

    sources = ("config.json", "tokenizer.json", model.weights)
    missing = [name for name in sources if not isinstance(try_to_load_from_cache(model.name, name), str)]
    if missing:
        _check_hub(model.name, missing[0], silence)
    if model.weights in missing:
        _log.info("downloading %s (%d MB), which happens once", model.name, model.megabytes)
    return [hub_file(model.name, name, kind="model", remedy="") for name in sources]


def _check_hub(repository: str, name: str, silence: Path) -> None:
    """A download would try again for minutes, while a search waits for it."""
    from huggingface_hub import constants, get_hf_file_metadata, hf_hub_url

    def unreachable(cause: str) -> GrepSeekError:
        return GrepSeekError(f"cannot fetch {repository} from the Hugging Face Hub: {cause}")

    if constants.HF_HUB_OFFLINE:
        raise unreachable("HF_HUB_OFFLINE is set")
    # Noted in a file, since each search from a shell is a new process and would wait again.
    with suppress(FileNotFoundError):
        if abs(time.time() - silence.stat().st_mtime) < RETRY_SECONDS:
            raise unreachable("it did not answer when last tried, minutes ago at most")
    # On a thread, since the client's timeout does not cover looking up the host's name.
    asked = in_background(lambda: get_hf_file_metadata(hf_hub_url(repository, name), timeout=2 * HUB_SECONDS))
    try:
        error = asked.exception(HUB_SECONDS)
    except TimeoutError:
        silence.touch()
        raise unreachable(f"it did not answer in {HUB_SECONDS:g} seconds") from None
    if error:
        said = str(error).strip().partition("\n")[0].rstrip(".")
        raise unreachable(said or type(error).__name__) from error


def _convert(model: EncoderModel, config: Path, weights: Path, target: Path) -> None:
    try:
        from grepseek.runtime.encoders.conversion import convert
    except ImportError as error:
        raise GrepSeekError(f"CTranslate2 does not load (ImportError: {error})") from error
    try:
        convert(config, weights, model, target)
    except OSError:
        raise
    except Exception as error:  # The readers of weights raise nothing narrower.
        raise GrepSeekError(
            f"the download of {model.name} is damaged: delete {config.parents[2]}, and it is fetched again"
        ) from error

"""Loading from a model's folder or Hub name, with no network once its files are cached."""

import logging
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from huggingface_hub import try_to_load_from_cache

from grepseek.base import GrepSeekError, fetching

Loaded = TypeVar("Loaded")
logger = logging.getLogger(__name__)


def load_from(name: str, load: Callable[[str], Loaded], *, remedy: str) -> Loaded:
    """Call `load`, such as a `from_pretrained`, on a folder if there is one, and else on the name."""
    if Path(name).is_dir():
        try:
            return load(name)
        except (OSError, ValueError) as error:
            raise GrepSeekError(f"cannot load a model from {name}: {str(error).splitlines()[0]}") from error
    if name.startswith(("/", ".", "~")):
        raise GrepSeekError(f"cannot load a model from {name}: there is no such folder")
    with fetching(f"the model {name}", remedy):
        # Given a name, the Hub's client goes to the network even with `local_files_only`.
        cached = try_to_load_from_cache(name, "config.json")
        if isinstance(cached, str):
            # An interrupted download leaves the folder incomplete, and is taken up again below.
            with suppress(OSError, ValueError, GrepSeekError):
                return load(str(Path(cached).parent))
        logger.info("downloading %s, which happens once", name)
        return load(name)

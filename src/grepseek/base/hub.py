"""Files and models from the Hugging Face Hub, with no network once they are cached."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeVar

from grepseek.base.errors import GrepSeekError

Loaded = TypeVar("Loaded")
_log = logging.getLogger(__name__)


@contextmanager
def fetching(what: str, remedy: str) -> Iterator[None]:
    """Turn a failed download into a message that says what to do instead."""
    try:
        yield
    except GrepSeekError:
        raise
    # The client passes on its transports' own exceptions, which differ between its releases.
    except Exception as error:
        lines = [line for line in str(error).splitlines() if line.strip()]
        cause = " ".join(lines[:2]).rstrip(".") or type(error).__name__
        raise GrepSeekError(f"cannot fetch {what} from the Hugging Face Hub: {cause}. {remedy}") from error


def hub_file(repository: str, name: str, *, kind: str, remedy: str, cache: str | None = None) -> Path:
    """A file of a "model" or a "dataset". Once it is in the Hub's cache, no network is needed."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    with fetching(f"{name} of {repository}", remedy):
        cached = try_to_load_from_cache(repository, name, repo_type=kind, cache_dir=cache)
        if isinstance(cached, str):
            return Path(cached)
        return Path(hf_hub_download(repository, name, repo_type=kind, cache_dir=cache))


def load_from(name: str, load: Callable[[str], Loaded], *, remedy: str) -> Loaded:
    """Call `load`, such as a `from_pretrained`, on a folder if there is one, and else on the name."""
    from huggingface_hub import try_to_load_from_cache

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
        _log.info("downloading %s, which happens once", name)
        return load(name)

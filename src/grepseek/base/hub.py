"""Files from the Hugging Face Hub."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from grepseek.base.errors import GrepSeekError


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

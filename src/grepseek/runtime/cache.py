"""Copies of Hugging Face models converted to run here, made once and kept in the user's cache."""

import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from grepseek.base import GrepSeekError, cache_dir, holding_off_forks, replacing, sole_writer

_MOST_KEPT = 4
"""In each group. Every checkpoint of a training run would otherwise leave a whole model behind."""


class ConvertedModel:
    """A model's weights and tokenizer. Once they are there, no network is needed, nor the Hub's own cache.

    They lie in the cache's folder `group`, under `name`, which must change whenever their contents would.
    `label` is what an error calls them.
    """

    def __init__(self, group: str, name: str, label: str, weights: str = "model.gguf") -> None:
        self._group, self._label = cache_dir().absolute() / group, label
        self.folder = self._group / name
        self.weights, self.tokenizer = self.folder / weights, self.folder / "tokenizer.json"

    def is_cached(self) -> bool:
        """Asking counts as a use, and the copies that were used last are those that are kept."""
        if not (self.weights.exists() and self.tokenizer.exists()):
            return False
        with suppress(OSError):
            self.folder.touch()
        return True

    def check_writable(self) -> None:
        """Call it before a download, which would be in vain if the result could not be kept."""
        with self._writing():
            self._group.mkdir(parents=True, exist_ok=True)
            (self._group / ".lock").touch()

    def store(self, tokenizer: Path, write_weights: Callable[[Path], None]) -> None:
        """If several processes ask at once, one converts and the others wait for it."""
        # A forked child would hold the lock for as long as it lived.
        with self._writing(), holding_off_forks(), sole_writer(self._group, wait=True):
            if self.is_cached():
                return
            self.folder.mkdir(exist_ok=True)
            with replacing(self.tokenizer) as file:
                file.write(tokenizer.read_bytes())
            with replacing(self.weights) as file:
                write_weights(Path(file.name))
            copies = sorted(filter(Path.is_dir, self._group.iterdir()), key=lambda at: at.stat().st_mtime_ns)
            for folder in copies[:-_MOST_KEPT]:
                shutil.rmtree(folder, ignore_errors=True)

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            cause = f"cannot write {self._label} to {self._group}: {error.strerror or error}"
            raise GrepSeekError(f"{cause}. GREPSEEK_CACHE names another folder") from error

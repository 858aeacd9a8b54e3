"""Telling one corpus from another, so that a run is not resumed on the wrong one."""

import hashlib
import logging
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from grepseek.search import CORPUS_NAME, Identity, OpenCorpus

_DOCUMENTS, _TEXT = "documents_sha256", "text_xxh3"
_END_BYTES = 65536
_log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Fingerprint:
    outline: dict[str, Any]
    """What commands show of any searcher: its size and its ends, or its files' names, sizes and times."""
    identity: Identity | None

    @property
    def stored(self) -> dict[str, Any]:
        """As `run.json` has it."""
        identity = self.identity or Identity()
        digests = {_DOCUMENTS: identity.documents, _TEXT: identity.text}
        return self.outline | {key: digest for key, digest in digests.items() if digest}

    def change_since(self, earlier: Mapping[str, Any], manifest: Path) -> str:
        """How it differs from the corpus that a run stored in its `manifest`. Empty if it does not."""
        now = self.stored
        for key, change in (
            (_DOCUMENTS, "the corpus has other documents"),
            (_TEXT, "the corpus has other text"),
        ):
            if key in earlier and key in now:
                if earlier[key] == now[key]:
                    return ""
                newer = self._newer_than(manifest)
                return f"{change} ({newer} has changed)" if newer else change
        # One side has no digest: the run is of an earlier release, or the searcher is the user's own.
        differences = [
            f"corpus.{key} was {earlier.get(key)} and is now {value}" if key in ("bytes", "files") else ""
            for key, value in self.outline.items()
            if earlier.get(key) != value and not (key == "bytes" and None in (earlier.get(key), value))
        ]
        is_whole = "files" in now or (now["bytes"] or 0) <= 2 * _END_BYTES
        if not differences and (is_whole or self.identity is None):
            return ""
        may_be_cut_otherwise = (
            _DOCUMENTS in now and _TEXT not in earlier and ("files" in earlier) == ("files" in now)
        )
        if differences and not may_be_cut_otherwise:
            return differences[0] or "the corpus has other text"
        if newer := self._newer_than(manifest):
            return (
                f"the corpus's {newer} is newer than the run. "
                f"If it has only been copied, and is the same, run: touch {manifest}"
            )
        if differences:
            _log.warning(
                "the run stored no digest of its documents, and is resumed since none is newer than it"
            )
        return ""

    def to_store_after(self, earlier: Mapping[str, Any]) -> Mapping[str, Any]:
        """For a resumed run. One that went by times alone is not tied to what may be another corpus."""
        has_digest = _DOCUMENTS in earlier or _TEXT in earlier
        return (
            earlier
            if has_digest or any(earlier.get(key) != each for key, each in self.outline.items())
            else self.stored
        )

    def _newer_than(self, manifest: Path) -> str:
        identity = self.identity
        return identity.newest if identity and identity.changed_at > manifest.stat().st_mtime else ""


def corpus_fingerprint(searcher: OpenCorpus) -> Fingerprint:
    identity = searcher.identity()
    corpus = searcher.describe()
    if corpus.raw:
        files = searcher.run("find . -type f -printf '%P %s %T@\\n' | sort").stdout
        return Fingerprint({"files": files.count(b"\n"), "names_sizes_times_sha256": sha256(files)}, identity)
    ends = [searcher.run(f"{end} -c {_END_BYTES} {CORPUS_NAME}").stdout for end in ("head", "tail")]
    return Fingerprint({"bytes": corpus.size, "ends_sha256": sha256(b"".join(ends))}, identity)


def sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()

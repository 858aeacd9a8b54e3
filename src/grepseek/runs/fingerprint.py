"""Telling one corpus from another, so that a run is not resumed on the wrong one."""

import hashlib
from typing import Any

from grepseek.search.result import CORPUS_NAME, Searcher, describe


def corpus_fingerprint(searcher: Searcher) -> dict[str, Any]:
    """It is the same wherever the corpus lies, and does not read all 14 GB of it."""
    corpus = describe(searcher)
    if corpus.raw:
        files = searcher.run("find . -type f -printf '%P %s %T@\\n' | sort").stdout
        return {"files": files.count(b"\n"), "names_sizes_times_sha256": sha256(files)}
    ends = [searcher.run(f"{end} -c 65536 {CORPUS_NAME}").stdout for end in ("head", "tail")]
    return {"bytes": corpus.size, "ends_sha256": sha256(b"".join(ends))}


def sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()

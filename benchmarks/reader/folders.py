"""Model-written folders of everyday documents, with questions of which they answer only some."""

import tomllib
from collections.abc import Iterator
from pathlib import Path

from grepseek import open_corpus
from grepseek.runs.folder import JsonRow
from grepseek.search import OpenCorpus

_FOLDERS = Path(__file__).with_name("folders")


def written_folders(use: str, out_dir: Path) -> Iterator[tuple[str, OpenCorpus, list[JsonRow]]]:
    """Those for "training" or for "confidence", each with its name and its questions."""
    for source in sorted((_FOLDERS / use).glob("*.toml")):
        written, folder = tomllib.loads(source.read_text(encoding="utf-8")), out_dir / "folders" / source.stem
        for name, text in written["files"].items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text, encoding="utf-8")
        with open_corpus(folder) as corpus:
            rows = enumerate(written["questions"])
            yield (
                source.stem,
                corpus,
                [row | {"id": at, "golden_answers": row["answers"]} for at, row in rows],
            )

"""The corpora that ranking is fitted and measured on. Each is made once, in a folder of your choice."""

import lzma
import re
import subprocess
import sys
import tarfile
from dataclasses import dataclass
from pathlib import Path

from grepseek import Corpus
from grepseek.corpus.documents.build import build_corpus

_COMPANIES = {"ADOBE": "Adobe", "AMCOR": "Amcor", "COCACOLA": "Coca-Cola"}
_OTHER_NAMES = ("Alder", "Birch", "Cedar", "Maple", "Rowan")
_YEARS_LATER = (-2, -1, 0, 1)


@dataclass(frozen=True)
class Corpora:
    shared: Path
    folder: Path

    @property
    def guides_folder(self) -> Path:
        if not (path := self.folder / "documents").exists():
            with tarfile.open(self.shared / "data/aws-docs/documents.tar.xz") as archive:
                archive.extractall(self.folder, filter="data")
        return path

    def guides(self) -> Corpus:
        return self._documents(self.guides_folder, "guides.jsonl")

    def collection(self, name: str) -> tuple[Corpus, Path]:
        """One of the public test collections, and the file of its questions."""
        if not (path := self.folder / name).exists():
            with tarfile.open(self.shared / f"data/collections/{name}.tar.xz") as archive:
                archive.extractall(self.folder, filter="data")
        return self._documents(path / "docs", f"{name}.jsonl"), path / "questions.jsonl"

    def household(self) -> Corpus:
        return self._documents(self.shared / "documents/household", "household.jsonl")

    def reports(self) -> Corpus:
        return self._documents(self.shared / "data/annual-reports", "reports.jsonl")

    def many_reports(self) -> Corpus:
        """72 reports: the three real ones, among copies with other years and other companies' names."""
        if not (path := self.folder / "many-reports.jsonl").exists():
            lines = self.reports().path.read_text(encoding="utf-8").split("\n")
            copies = []
            for number, (stem, name) in enumerate(_COMPANIES.items()):
                report = "".join(f"{line}\n" for line in lines if f'"file": "{stem}_' in line)
                for other in (None, *(f"{tree}{('co', 'ware', 'field')[number]}" for tree in _OTHER_NAMES)):
                    renamed = report.replace(stem, other.upper()) if other else report
                    renamed = re.sub(name.replace("-", ".?"), other, renamed, flags=re.I) if other else report
                    copies += [_years_later(renamed, years) for years in _YEARS_LATER]
            path.write_text("".join(sorted(copies, key=lambda text: text[:40].upper())), encoding="utf-8")
        return _sketched(path)

    def wikipedia(self, gigabytes: float | None = None) -> Corpus:
        """The questions' own passages (33 MB), or those among so much filler."""
        path = self.folder / (f"{gigabytes:g}gb.jsonl" if gigabytes else "passages.jsonl")
        if not path.exists() and gigabytes:
            maker = self.shared / "tools/make_corpus.py"
            subprocess.run([sys.executable, maker, path, "--gb", str(gigabytes)], check=True)
        elif not path.exists():
            path.write_bytes(lzma.decompress((self.shared / "data/passages.jsonl.xz").read_bytes()))
        return _sketched(path)

    def _documents(self, source: Path, name: str) -> Corpus:
        if not (path := self.folder / name).exists():
            build_corpus(source, path)
        return _sketched(path)


def _years_later(text: str, years: int) -> str:
    return re.sub(r"(?<![\d,.])20[0-3]\d(?!\d)", lambda year: str(int(year[0]) + years), text)


def _sketched(path: Path) -> Corpus:
    corpus = Corpus(path)
    corpus.build_sketch()
    return corpus

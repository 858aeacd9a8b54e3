"""Seeded folders of documents in many formats, whose text is known without reading them."""

import html
import os
import shutil
from email.message import EmailMessage

import openpyxl

from tests.folders import pdf, saved, word_file, write_folder
from tests.generated_trees import GeneratedTree

FOLDERS = ["", "", "a/", "sub/", "sub/deep/", "sub.d/", "a/b.py/"]
STEMS = ["a", "a-b", "a b", "é", "z"]


def _plain(encoding, end="\n"):
    return lambda lines: ("".join(line + end for line in lines).encode(encoding), lines)


def _docx(lines):
    return word_file(lambda document: [document.add_paragraph(line) for line in lines]), lines


def _xlsx(lines):
    book = openpyxl.Workbook()
    for row in [["name", "count"], *([line, number] for number, line in enumerate(lines))]:
        book.active.append(row)
    return saved(book), ["Sheet", *(f"name: {line}; count: {number}" for number, line in enumerate(lines))]


def _eml(lines):
    message = EmailMessage()
    message["Subject"] = "Note"
    message.set_content("\n\n".join(lines))
    return bytes(message), ["Subject: Note", *lines]


def _html(lines):
    return "".join(f"<p class=x>{html.escape(line)}</p>" for line in lines).encode(), lines


def _pdf(lines):
    lines = [f"{line} {number}x." for number, line in enumerate(lines[:4])]
    return pdf(lines[:2], *[lines[2:]] * bool(lines[2:])), lines


FORMATS = [
    *[(".txt", _plain(encoding)) for encoding in ("utf-8", "utf-8-sig", "utf-16")],
    *[(suffix, _plain("utf-8")) for suffix in (".md", ".md", ".py", ".log")],
    (".txt", _plain("utf-8", "\r\n")),
    *[(".docx", _docx), (".xlsx", _xlsx), (".eml", _eml), (".html", _html), (".pdf", _pdf)],
    (".png", lambda lines: (b"\x89PNG" + lines[0].encode(), None)),
    (".txt", lambda lines: (b"\xff " + lines[0].encode(), None)),
]


class GeneratedDocuments(GeneratedTree):
    def __init__(self, root, rng):
        self.texts = {}
        """What each file must read as, by its bytes. None if it has no text."""
        self.root, self.rng = root, rng
        self.words = rng.sample(
            ["Paris", "paris", "river", "the", "of", "Eric", "1985", "born", "kg", "x1"], 8
        )
        self._add("kept", FORMATS[0])
        for _ in range(14):
            self._add()

    def change(self):
        rng = self.rng
        present = [path for path in sorted(self.root.rglob("*")) if path.stem not in ("kept", ".ignore")]
        files, kind = [path for path in present if path.is_file()], rng.random()
        try:
            if kind < 0.3:
                self._add()
            elif kind < 0.6:
                path = rng.choice(files)
                formats = [each for each in FORMATS if each[0] == path.suffix]
                self._add(str(path.relative_to(self.root).with_suffix("")), rng.choice(formats))
            elif kind < 0.75:
                path = rng.choice(present)
                shutil.rmtree(path) if path.is_dir() else path.unlink()
            elif kind < 0.9:
                path = rng.choice(present)
                path.rename(self.root / rng.choice(FOLDERS) / f"{rng.choice(STEMS)}{path.suffix}")
            else:
                (self.root / ".ignore").write_text(rng.choice(["", "sub/", "*.md", "deep"]))
        except (OSError, IndexError):
            pass  # A file was in the way of a folder, or the like.

    def files(self):
        return [
            name
            for name in self.listed_by_ripgrep()
            if self.texts[(self.root / name).read_bytes()] is not None
        ]

    def copy_of_what_is_searched(self, folder):
        shutil.rmtree(folder, ignore_errors=True)
        lines = {name: self.texts[(self.root / name).read_bytes()] for name in self.files()}
        return write_folder(
            folder, {name: "".join(f"{one}\n" for one in each) for name, each in lines.items()}
        )

    def _add(self, stem=None, format=None):
        rng = self.rng
        suffix, make = format or rng.choice(FORMATS)
        lines = [
            f"Go {' '.join(rng.choices(self.words, k=rng.randint(1, 5)))}"
            for _ in range(rng.choice([1, 3, 40]))
        ]
        data, text = make(lines)
        self.texts[data] = text
        path = self.root / ((stem or rng.choice(FOLDERS) + rng.choice(STEMS)) + suffix)
        if not any(map(os.path.isfile, path.parents)) and not path.is_dir():
            self._write(path, data)

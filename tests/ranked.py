"""Fixtures for ranked searches of a few passages."""

import json

import pytest

from grepseek import Corpus, open_corpus
from grepseek.search.assist import by_words, search as assisted, wording
from grepseek.search.file import mapped_file
from grepseek.search.query import BestPassages, Focus, Query
from grepseek.text.passage import Passage
from tests.seams import TINY_GEOMETRY, sketch_geometry

FILLER = [(f"Note {n}", f"The report of the company was on the table in room {n}.") for n in range(30)]
HOUSEHOLD = [
    ("Boiler", "The boiler was serviced by the plumber, who said that the valve is worn."),
    ("Pay", "Your annual salary is 52,000 pounds, paid monthly into your bank account."),
    ("Leave", "Employees are entitled to 25 days of paid holiday each year."),
    ("Vet", "The dog had his vaccination at the vet, and the next one is due in spring."),
    ("Flat", "Mrs Kowalczyk is the landlord of the flat, and the rent is due on the first."),
    ("Loaf", "Bake the bread for forty minutes in a hot oven."),
]
SPELLED_VARIOUSLY = [
    *"computeRetryBackoff retry parseHTTPResponse http max_pool_size maxPoolSize C++ C# .NET".split(),
    *"TR-2290-C TR2290C v5.2.9 5.2.9 14,250 14250 2026-03-09 Mühlheim Muehlheim".split(),
    *"Hausratversicherung Versicherung дача даче مدرسة بالمدرسة plumber plumbr holiday vacation".split(),
    *["9 March 2026", "March 9, 2026", "14\u00a0250", "und nicht mit der"],
]
SIZES = ["whole", "wide", "small", "large"]
UP_TO_SMALL = SIZES[:-1]


@pytest.fixture(params=SIZES)
def size(request, monkeypatch):
    """Every corpus is taken for one that is read whole, is searched widely, is merely small, or is large."""
    for limit in ["_READ_WHOLE", "_SEARCHED_WIDELY", "_SMALL_CORPUS"][: SIZES.index(request.param)]:
        monkeypatch.setattr(by_words, limit, 0)
    for module in (mapped_file, assisted, wording) if request.param == "large" else ():
        monkeypatch.setattr(module, "LARGEST_WITHOUT_WORDS", 0)
    return request.param


def sizes(*names):
    return lambda test: pytest.mark.usefixtures("size")(
        pytest.mark.parametrize("size", names, indirect=True)(test)
    )


@pytest.fixture
def opened(tmp_path_factory):
    """Opens a folder with a text file for each (name, text)."""

    def open_folder(files):
        folder = tmp_path_factory.mktemp("documents")
        for name, text in files:
            (folder / f"{name}.txt").write_text(f"{text}\n", encoding="utf-8")
        return open_corpus(folder)

    return open_folder


@pytest.fixture
def search(tmp_path):
    """Passages are (title, text), or (title, text, file). It searches with and without a sketch."""

    def run(passages, question, command=None, timeout=60, **options):
        path = tmp_path / "corpus.jsonl"
        rows = (
            {"id": f"{file[0]}#{n}" if file else str(n), "contents": f'"{title}"\n{text}'}
            | ({"file": file[0], "page": n} if file else {})
            for n, (title, text, *file) in enumerate([*passages, *FILLER])
        )
        path.write_text("".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows))
        corpus = Corpus(path)

        def search(each):
            if command:
                return each.run(command, timeout=timeout, **{"assist": True, "question": question} | options)
            return each.search(
                Query(BestPassages(), timeout, assist=True, focus=Focus.of(question, **options))
            )

        with sketch_geometry(TINY_GEOMETRY):
            corpus.build_sketch()
        result = search(corpus)
        assert result == search(Corpus(path, sketch=False))
        return [Passage.parse(line).title for line in result.stdout.decode().split("\n")[:-1]], result

    return run

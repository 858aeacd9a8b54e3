import pytest

from grepseek.corpus.documents.build import build_corpus
from grepseek.text.passage import PLACES, Passage
from tests.folders import write_folder


@pytest.fixture
def read(tmp_path_factory):
    """Gives a file's passages, each as its title, its text and its place, and then its problem."""

    def read(name, content, fields=(), **options):
        folder = write_folder(tmp_path_factory.mktemp("documents"), {name: content})
        build = build_corpus(folder, folder / ".corpus.jsonl", fields, **options)
        passages = [Passage.parse(line.decode()) for line in build.corpus.read_bytes().split(b"\n")[:-1]]
        found = [
            (p.title, p.text, *(p.fields[unit] for unit in PLACES if unit in p.fields)) for p in passages
        ]
        return found, dict(build.problems).get(name, "")

    return read

import pytest

from grepseek.search.file.corpus import Corpus
from tests.training.coldstart.world import write_corpus


@pytest.fixture(scope="module")
def corpus_path(tmp_path_factory):
    return write_corpus(tmp_path_factory.mktemp("world") / "corpus.jsonl")


@pytest.fixture(scope="module")
def corpus(corpus_path):
    with Corpus(corpus_path) as opened:
        yield opened

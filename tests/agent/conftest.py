import pytest

from grepseek import Corpus
from grepseek.corpus.demo import DEMO_CORPUS


@pytest.fixture(scope="session")
def demo():
    with Corpus(DEMO_CORPUS) as corpus:
        yield corpus

import pytest

from tests.serving.commands import oracle_outcomes, shared_commands


@pytest.fixture(scope="session")
def expected(shared, real_corpus, tmp_path_factory):
    """The oracle's outcome for every sample command, on the real passages."""
    folder = tmp_path_factory.mktemp("oracle")
    (folder / "corpus.jsonl").hardlink_to(real_corpus)
    return oracle_outcomes(shared_commands(shared), folder)

import sys

import pytest

from tests.serving.commands import oracle_outcomes, shared_commands


@pytest.fixture(scope="session")
def expected(shared, real_corpus, tmp_path_factory):
    """The oracle's outcome for every sample command, on the real passages."""
    folder = tmp_path_factory.mktemp("oracle")
    (folder / "corpus.jsonl").hardlink_to(real_corpus)
    return oracle_outcomes(shared_commands(shared), folder)


@pytest.fixture(scope="module", autouse=True)
def compiled_once(tmp_path_factory):
    """These tests start dozens of interpreters. Where bytecode is not kept, each would compile Ray anew."""
    with pytest.MonkeyPatch.context() as patch:
        if sys.dont_write_bytecode:
            patch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
            patch.setenv("PYTHONPYCACHEPREFIX", str(tmp_path_factory.getbasetemp() / "bytecode"))
        yield

import pytest

from tests.release.conftest import offline  # noqa: F401
from tests.stored.support import unpack


@pytest.fixture
def samples(tmp_path, monkeypatch):
    """A copy of the inputs and the samples, as the current folder."""
    monkeypatch.chdir(unpack(tmp_path))
    return tmp_path

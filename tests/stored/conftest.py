import pytest
from huggingface_hub import constants

from tests.stored.support import unpack


@pytest.fixture(autouse=True)
def offline(monkeypatch):
    """Every model here is a folder or on loopback, and TRL would report its use to the Hub."""
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    # The client reads that variable once, on import.
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)


@pytest.fixture
def samples(tmp_path, monkeypatch):
    """A copy of the inputs and the samples, as the current folder."""
    monkeypatch.chdir(unpack(tmp_path))
    return tmp_path

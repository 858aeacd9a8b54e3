import lzma
import os
import shutil
from pathlib import Path

import pytest

import grepseek
from grepseek.corpus.demo import DEMO_CORPUS
from grepseek.runtime import load_cross_encoder, load_reader

pytest_plugins = ["tests.hub", "tests.ranked"]

ROOT = Path(__file__).resolve().parent.parent
os.environ["PATH"] = f"{ROOT / '.tools' / 'bin'}{os.pathsep}{os.environ['PATH']}"
os.environ["GREPSEEK_KEEP_WARM"] = "0"


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    os.environ["GREPSEEK_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session", autouse=True)
def no_model_of_the_developers(tmp_path_factory):
    """No test may reach a provider with a real key, or take a default model from a real config file."""
    config = tmp_path_factory.mktemp("config") / "config.toml"
    config.touch()
    os.environ["GREPSEEK_CONFIG"] = str(config)
    for name in list(os.environ):
        if name.endswith(("_API_KEY", "_API_TOKEN", "_BASE_URL", "GREPSEEK_MODEL", "OLLAMA_HOST")):
            del os.environ[name]


@pytest.fixture(scope="session")
def shared():
    """The folder of real passages, questions and commands, which is not part of the repository."""
    folder = Path(os.environ.get("GREPSEEK_SHARED", ROOT.parent / "shared"))
    if not (folder / "data" / "passages.jsonl.xz").exists():
        pytest.skip(f"no test data in {folder}; GREPSEEK_SHARED names its folder")
    return folder


@pytest.fixture(scope="session")
def real_corpus(shared, tmp_path_factory):
    """The 33 MB corpus of real Wikipedia passages."""
    path = tmp_path_factory.mktemp("real") / "corpus.jsonl"
    path.write_bytes(lzma.decompress((shared / "data" / "passages.jsonl.xz").read_bytes()))
    return path


@pytest.fixture(scope="session")
def demo():
    with grepseek.Corpus(DEMO_CORPUS) as corpus:
        yield corpus


def fetched(load):
    try:
        return load()
    except grepseek.GrepSeekError as error:
        if "cannot fetch" not in str(error):
            raise
        pytest.skip(str(error))


@pytest.fixture(scope="module")
def reader():
    """With the reranker, which the check of an answer needs too."""
    fetched(load_cross_encoder)
    return fetched(load_reader)


@pytest.fixture(scope="module")
def default_model(reader):
    return fetched(grepseek.LocalModel)


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if program is None:
        pytest.skip("neither chromium nor google-chrome is installed")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program)


@pytest.fixture
def no_opening_search(monkeypatch):
    """For a test of what becomes of a general model's own commands, whose passages are then the first."""
    monkeypatch.setattr(
        "grepseek.agent.dialects.general.dialect.GeneralDialect.opening_commands", lambda _: []
    )

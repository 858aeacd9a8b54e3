import subprocess
import sys

import pytest

from grepseek.corpus.demo import DEMO_CORPUS

HEAVY = {
    "torch",
    "transformers",
    "numpy",
    "ray",
    "openai",
    "anthropic",
    "pydantic",
    "aiohttp",
    "uvicorn",
    "mcp",
}


@pytest.mark.parametrize("use", ["pass", "grepseek.Corpus(sys.argv[1]).run('ls')"])
def test_importing_and_searching_load_no_model_cluster_or_server(use):
    command = [sys.executable, "-c", f"import sys, grepseek; {use}; print(*sys.modules)", DEMO_CORPUS]
    loaded = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()
    assert not {*HEAVY, "urllib3", "tqdm", "grepseek.serving", "grepseek.runtime"} & set(loaded)

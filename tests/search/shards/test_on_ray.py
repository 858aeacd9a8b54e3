"""Runs on_ray.py in a network namespace that has only loopback, since Ray reaches out by default."""

import importlib.util
import os
import pickle
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from benchmarks.nodes import ISOLATED, can_isolate, cluster_variables

UNSHARE = ["unshare", "--map-root-user", "--net"]


@pytest.fixture
def run_in_namespace():
    if importlib.util.find_spec("ray") is None:
        pytest.skip("the ray extra is not installed")
    if not shutil.which("unshare") or subprocess.run([*UNSHARE, "true"], capture_output=True).returncode:
        pytest.skip("Ray is only tested in a network namespace, and unshare cannot make one here")

    def run(selection, **variables):
        variables["GREPSEEK_OUTER_NETWORK"] = str(Path("/proc/self/ns/net").readlink())
        tests = Path(__file__).with_name("on_ray.py")
        command = [*UNSHARE, sys.executable, "-m", "pytest", "-p", "no:cacheprovider", tests, "-k", selection]
        done = subprocess.run(command, env=os.environ | variables, capture_output=True, text=True)
        assert done.returncode == 0 and "skipped" not in done.stdout, done.stdout + done.stderr

    return run


def test_shards(run_in_namespace):
    run_in_namespace("not RealPassages")


def test_shards_of_real_passages(run_in_namespace, expected, tmp_path):
    (tmp_path / "expected").write_bytes(pickle.dumps(expected))
    run_in_namespace("RealPassages", GREPSEEK_EXPECTED=str(tmp_path / "expected"))


def test_shards_on_several_nodes():
    if importlib.util.find_spec("ray") is None or not can_isolate():
        pytest.skip("this needs the ray extra, and unshare and ip to make network namespaces")
    tests = Path(__file__).with_name("on_nodes.py")
    with tempfile.TemporaryDirectory() as short:
        command = [
            *ISOLATED,
            sys.executable,
            "-m",
            "pytest",
            "-p",
            "no:cacheprovider",
            "--basetemp",
            short,
            tests,
        ]
        done = subprocess.run(command, env=cluster_variables(), capture_output=True, text=True)
    assert done.returncode == 0 and "1 passed" in done.stdout, done.stdout + done.stderr

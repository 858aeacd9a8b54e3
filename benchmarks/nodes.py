"""A Ray cluster of network namespaces that are joined only to each other, on one machine.

Run a program under `ISOLATED`, which gives it a network with nothing in it, and there make `Nodes`.
"""

import os
import secrets
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path
from typing import Self

ISOLATED = ["unshare", "--map-root-user", "--net", "--pid", "--fork", "--kill-child", "--mount-proc"]
_HEAD = "10.77.0.1:6379"
_RAY = str(Path(sys.executable).with_name("ray"))
_SMALL = ["--num-cpus=0", f"--object-store-memory={80 << 20}", "--disable-usage-stats", "--block"]
# By default Ray takes about a minute to declare a node dead.
_QUICK = {"initial_delay_ms": "0", "period_ms": "1000", "timeout_ms": "2000", "failure_threshold": "4"}


def can_isolate() -> bool:
    probe = [*ISOLATED, "ip", "link", "add", "one", "type", "veth", "peer", "name", "other"]
    has_programs = all(map(shutil.which, ("unshare", "ip")))
    return has_programs and subprocess.run(probe, capture_output=True, check=False).returncode == 0


def cluster_variables() -> dict[str, str]:
    """The environment for the program under `ISOLATED`, which its nodes then inherit."""
    return os.environ | {
        "RAY_ADDRESS": _HEAD,
        "RAY_AUTH_MODE": "token",
        "RAY_AUTH_TOKEN": secrets.token_hex(),
    }


class Nodes:
    """Node 1 is the head, in this process's network. Each other one has a network and processes apart."""

    def __init__(self, folder: Path) -> None:
        if subprocess.check_output(["ip", "-oneline", "link"]).count(b"\n") != 1:
            raise RuntimeError("this needs a network that has only loopback: run it under ISOLATED")
        self._folder = folder
        self._nodes: dict[int, subprocess.Popen[bytes]] = {}
        _ip("link set lo up", "link add hub type bridge", "addr add 10.77.0.1/24 dev hub", "link set hub up")
        self._start(1, [], ["--head", "--include-dashboard=false", f"--temp-dir={folder / 'ray'}"])

    def add(self, number: int) -> None:
        waits = (
            f"until ip link show wire >/dev/null 2>&1; do sleep .05; done; ip addr add 10.77.0.{number}/24"
        )
        script = f'{waits} dev wire && ip link set wire up && ip link set lo up && exec "$@"'
        self._start(number, [*ISOLATED, "sh", "-c", script, "sh"], [f"--address={_HEAD}"])

    def set_cable(self, number: int, *, plugged: bool) -> None:
        _ip(f"link set port{number} {'up' if plugged else 'down'}")

    def kill(self, number: int) -> None:
        """As a power cut would: its processes all end, and it says nothing to anyone."""
        self.set_cable(number, plugged=False)
        node = self._nodes.pop(number)
        node.send_signal(signal.SIGKILL)
        node.wait()

    def _start(self, number: int, wrapper: list[str], options: list[str]) -> None:
        home = self._folder / f"node{number}"
        home.mkdir()
        # With this file, `ray start` does not ask which cloud it is on.
        (home / "ray_bootstrap_config.yaml").write_text("{}")
        variables = {"HOME": str(home), "GREPSEEK_CACHE": str(home / "cache"), "RAY_worker_niceness": "0"}
        variables |= {f"RAY_health_check_{name}": value for name, value in _QUICK.items()}
        command = [*wrapper, _RAY, "start", f"--node-ip-address=10.77.0.{number}", *options, *_SMALL]
        with (home / "log").open("wb") as log:
            node = subprocess.Popen(command, env=os.environ | variables, stdout=log, stderr=log)
        self._nodes[number] = node
        if wrapper:
            while Path(f"/proc/{node.pid}/ns/net").readlink() == Path("/proc/self/ns/net").readlink():
                time.sleep(0.01)
            _ip(f"link add port{number} master hub up type veth peer name wire netns {node.pid}")
        while b"Ray runtime started" not in (said := (home / "log").read_bytes()):
            if node.poll() is not None:
                raise RuntimeError(f"node {number} did not start: {said.decode()}")
            time.sleep(0.1)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for node in self._nodes.values():
            node.kill()
            node.wait()


def _ip(*commands: str) -> None:
    for command in commands:
        subprocess.run(["ip", *command.split()], check=True)

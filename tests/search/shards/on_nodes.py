"""Shards on three nodes, which are network namespaces. test_on_ray.py runs this in a fourth, empty one."""

import itertools
import threading
import time
from pathlib import Path

import pytest

from benchmarks.nodes import Nodes
from grepseek import GrepSeekError
from grepseek.search.shards.cluster import ray
from grepseek.search.shards.corpus import ShardedCorpus
from tests.oracle import outcome
from tests.serving.commands import oracle_outcomes
from tests.serving.server import wait_until

COMMANDS = ["rg -n 77 corpus.jsonl", "rg -c line corpus.jsonl", "rg -F 'line 2999' corpus.jsonl | head -n 3"]
# Less than it takes Ray to give a node up, so searches meet the time when it is silent but not yet dead.
TIMEOUT = 2


class Searches(threading.Thread):
    """Searches without pause, and notes "right", "error" or "WRONG" for each."""

    def __init__(self, shards, expected):
        super().__init__(daemon=True)
        self.shards, self.expected, self.seen, self.is_wanted = shards, expected, [], True

    def run(self):
        for command in itertools.takewhile(lambda _: self.is_wanted, itertools.cycle(COMMANDS)):
            try:
                result = self.shards.run(command, timeout=TIMEOUT)
                self.seen.append("right" if outcome(result) == self.expected[command] else f"WRONG {result}")
            except GrepSeekError as error:
                self.seen.append("error" if "shard" in str(error) else f"WRONG {error}")
            except Exception as error:
                self.seen.append(f"WRONG {error!r}")
            time.sleep(0.02)

    def wait_for(self, what, count):
        start = len(self.seen)
        wait_until(lambda: self.seen[start:][-count:] == [what] * count, tries=6000)


def nodes_of(shards):
    address = lambda _: ray.util.get_node_ip_address()  # noqa: E731
    return [int(ray.get(shard.actor.__ray_call__.remote(address)).split(".")[-1]) for shard in shards._shards]


@pytest.fixture
def nodes(tmp_path_factory):
    # Ray's sockets go in here, and a socket's path must be short.
    with Nodes(tmp_path_factory.mktemp("n")) as started:
        yield started
        ray.shutdown()


def test_a_lost_node_costs_loud_errors_and_then_service_returns(nodes, tmp_path):
    assert len(Path("/proc/net/route").read_text().splitlines()) == 2, "only the nodes' own subnet is routed"
    nodes.add(2)
    nodes.add(3)
    (tmp_path / "corpus.jsonl").write_text("".join(f"line {number}\n" for number in range(30_000)))
    expected = oracle_outcomes(COMMANDS, tmp_path)
    with ShardedCorpus(tmp_path / "corpus.jsonl", 3) as shards:
        assert nodes_of(shards) == [1, 2, 3]
        searches = Searches(shards, expected)
        searches.start()
        searches.wait_for("right", 6)

        nodes.set_cable(2, plugged=False)
        searches.wait_for("error", 1)
        searches.wait_for("right", 6)
        # It comes back long after it was given up, with its old actors.
        nodes.set_cable(2, plugged=True)
        searches.wait_for("right", 6)

        assert 3 in nodes_of(shards)
        nodes.kill(3)
        searches.wait_for("error", 1)
        searches.wait_for("right", 6)
        searches.is_wanted = False
        searches.join()
        assert set(nodes_of(shards)) == {1}
    assert set(searches.seen) == {"right", "error"}

"""Calls to the shards' actors, which are replaced when they are lost. The only module that knows Ray."""

import logging
import math
import os
import threading
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from grepseek.base import Deadline, GrepSeekError, needs_extra
from grepseek.search.shards.part import Part
from grepseek.search.shards.quiet_ray import without_usage_process
from grepseek.search.shards.shard import Shard

log = logging.getLogger(__name__)

_ADDRESS = os.environ.get("RAY_ADDRESS") or "local"
_PRIVATE = {
    # Or a cluster of our own would listen on the network. The name misleads: Linux heeds it too.
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    "RAY_USAGE_STATS_ENABLED": "0",
    # Ray's default of 15 would starve searches beside a busy model.
    "RAY_worker_niceness": "0",
}


@contextmanager
def _ray_environment() -> Iterator[None]:
    """Ray reads these as it is imported and started. A trainer that we start later must not inherit them."""
    # With auto-connect, a call made as the process ends would start a new cluster.
    variables = {"RAY_ENABLE_AUTO_CONNECT": "0"} | (_PRIVATE if _ADDRESS == "local" else {})
    before = {name: os.environ[name] for name in variables if name in os.environ}
    os.environ.update(variables)
    try:
        yield
    finally:
        for name in variables:
            del os.environ[name]
        os.environ.update(before)


with needs_extra("ray", "Searching shards"), _ray_environment():
    import ray
    from ray import exceptions
    from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

NAMESPACE = "grepseek"
_CALLS_AT_ONCE = 64
_MOST_RETRIES = 8
_SECONDS_TO_ANSWER = 2
_OBJECT_STORE_BYTES = 256 << 20

_Actor: Any = ray.remote(Shard)
# Every later call to the actor ends the same way. After other errors it may be well, and in use by others.
_DEATHS = (
    exceptions.ActorDiedError,
    exceptions.ActorUnschedulableError,
    exceptions.OutOfMemoryError,
    exceptions.RuntimeEnvSetupError,
)


def join_cluster() -> None:
    """The one that this process is in, or the one at `RAY_ADDRESS`, or else a new and private one."""
    if ray.is_initialized():
        return
    options: dict[str, Any] = {"logging_level": logging.ERROR, "log_to_driver": False}
    if _ADDRESS == "local":
        # By default Ray would set aside 30% of the memory, which the corpus needs, and start idle workers.
        options |= {"include_dashboard": False, "object_store_memory": _OBJECT_STORE_BYTES, "num_cpus": 0}
    try:
        with _ray_environment(), without_usage_process():
            ray.init(_ADDRESS, **options)
    except Exception as error:  # a node that is slow to start raises nothing narrower
        raise GrepSeekError(f"cannot use the Ray cluster {_ADDRESS!r}: {error}") from None


class Placement:
    """Spreads one corpus's shards evenly. Ray's own spreading can leave a node empty, and fill another."""

    def __init__(self) -> None:
        self._node_of: dict[str, str] = {}
        self._lock = threading.Lock()

    def choose(self, shard: str) -> Any:
        # In order of address, so that a later start finds each part where it has been copied already.
        nodes = sorted((node["NodeManagerAddress"], node["NodeID"]) for node in ray.nodes() if node["Alive"])
        with self._lock:
            home = self._node_of.pop(shard, None)
            loads = Counter(self._node_of.values())
            self._node_of[shard] = min(
                (node for _, node in nodes), key=lambda node: (node != home, loads[node])
            )
            # Ray may pass over a soft choice and fill one node. A hard one that fails is retried.
            return NodeAffinitySchedulingStrategy(self._node_of[shard], soft=False)


class RemoteShard:
    """Its actor is named after its part, so that every process of a cluster shares the one."""

    def __init__(self, label: str, part: Part, sketch: bool, placement: Placement) -> None:
        self._placement = placement
        self.label, self.part, self._sketch = label, part, sketch
        self.name = f"{part.name}{'' if sketch else '/unsketched'}"
        self.failed_at = -math.inf
        self._lock = threading.Lock()
        with self._starting():
            self._start()

    def replace(self, dead: Any) -> None:
        with self._lock, self._starting():
            if self.actor is dead:
                log.warning("%s was lost, and is being started again", self.label)
                # Ray caches names in each process, and would keep giving out an actor that crashed.
                ray.kill(dead)
                self._start()

    @contextmanager
    def _starting(self) -> Iterator[None]:
        try:
            yield
        except (exceptions.RayError, ValueError) as error:  # a failed look-up by name is a ValueError
            raise GrepSeekError(f"{self.label} cannot be started: {error}") from None

    def _start(self) -> None:
        # No CPU is reserved: searches are short, and a trainer on the same cluster may want them all.
        self.actor = _Actor.options(
            name=self.name,
            namespace=NAMESPACE,
            get_if_exists=True,
            num_cpus=0,
            max_concurrency=_CALLS_AT_ONCE,
            scheduling_strategy=self._placement.choose(self.label),
        ).remote(self.part, self._sketch)
        self.actor.load.remote()


def out_of_reach(shards: Sequence[RemoteShard], since: float) -> list[RemoteShard]:
    """Those that have had a call fail since this `time.monotonic()`, or that do not answer one now."""
    pings = [shard.actor.load.remote() for shard in shards]
    ray.wait(pings, num_returns=len(pings), timeout=_SECONDS_TO_ANSWER)

    def has_answered(ping: Any) -> bool:
        try:
            ray.get(ping, timeout=0)
        except exceptions.RayError:
            return False
        return True

    pairs = zip(shards, pings, strict=True)
    return [shard for shard, ping in pairs if shard.failed_at >= since or not has_answered(ping)]


class ShardCall:
    """One call of a `Shard` method, sent at once."""

    def __init__(self, shard: RemoteShard, method: str, *arguments: Any) -> None:
        self._shard, self._method, self._arguments = shard, method, arguments
        self._retries = 0
        self._send()

    def poll(self, seconds: float) -> Any:
        """The answer. Raises `TimeoutError` if it has not come, and `GrepSeekError` if it will not."""
        try:
            return ray.get(self._answer, timeout=seconds)
        except exceptions.GetTimeoutError:
            raise TimeoutError from None
        except exceptions.RayTaskError as error:
            raise GrepSeekError(f"{self._shard.label} failed: {error.cause}") from None
        except exceptions.RayError as error:
            self._shard.failed_at = time.monotonic()
            if self._retries == _MOST_RETRIES:
                raise GrepSeekError(f"{self._shard.label} is lost, and did not come back: {error}") from None
            if isinstance(error, _DEATHS):
                self._shard.replace(self._actor)
        time.sleep(0.1 * self._retries)
        self._retries += 1
        self._send()
        raise TimeoutError

    def result(self, deadline: Deadline) -> Any:
        while True:
            try:
                answer = self.poll(deadline.next_wait())
                deadline.next_wait()  # a shard that ran out of time answers None, and ours ran out sooner
                return answer
            except TimeoutError:
                continue

    def cancel(self, key: str, *, once_answered: bool) -> None:
        """Stop the search that the actor knows by `key`."""
        self._actor.cancel.remote(key, self._answer if once_answered else None)

    def _send(self) -> None:
        self._actor = self._shard.actor
        self._answer = getattr(self._actor, self._method).remote(*self._arguments)

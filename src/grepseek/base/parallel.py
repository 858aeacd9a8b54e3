"""Doing several things at once: how many cores there are, and running many slow calls."""

import math
import os
import resource
import sys
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path
from queue import SimpleQueue
from threading import Thread
from typing import TypeVar

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")


def usable_cores() -> int:
    if sys.platform != "linux":
        return os.cpu_count() or 1
    cores = len(os.sched_getaffinity(0))
    # A container sees all of its host's cores, and has a quota of time on them, or "max".
    with suppress(OSError, ValueError):
        quota, period = map(int, Path("/sys/fs/cgroup/cpu.max").read_text().split())
        cores = min(cores, math.ceil(quota / period))
    return cores


def in_background(function: Callable[[], Outcome]) -> Future[Outcome]:
    """On a thread that the program does not wait for when it ends."""
    future: Future[Outcome] = Future()
    future.set_running_or_notify_cancel()  # A waiter that gives up cannot then cancel it.

    def call() -> None:
        try:
            future.set_result(function())
        except BaseException as error:
            future.set_exception(error)

    Thread(target=call, daemon=True).start()
    return future


def map_unordered(
    function: Callable[[Item], Outcome], items: Iterable[Item], limit: int
) -> Iterator[Outcome]:
    """Yield `function(item)` as each finishes, with at most `limit` running or waiting to be taken.

    `items` is read lazily, in the caller's thread, and only after an outcome was taken. A call's
    exception is raised here. Leaving early abandons the calls in flight: unlike an executor's
    threads, these do not make Ctrl-C wait for a slow server.
    """
    finished: SimpleQueue[Future[Outcome]] = SimpleQueue()

    waiting = iter(items)
    running = 0
    while True:
        for item in islice(waiting, limit - running):
            in_background(partial(function, item)).add_done_callback(finished.put)
            running += 1
        if not running:
            return
        yield finished.get().result()
        running -= 1


def allow_many_connections() -> None:
    """Each call in flight holds a socket, and the usual limit on open files is 256 or 1,024."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = 65536 if hard == resource.RLIM_INFINITY else min(hard, 65536)
    if 0 <= soft < wanted:
        with suppress(ValueError):  # macOS has a lower ceiling than the one that it reports.
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))

"""A real `grepseek serve` in a process of its own, on loopback or a Unix socket."""

import os
import subprocess
import sys
from contextlib import closing
from http.client import HTTPConnection
from typing import Any, Self

from prometheus_client.parser import text_string_to_metric_families

from grepseek.corpus.remote.client import Client, connect

GREPSEEK = [sys.executable, "-m", "grepseek"]


class SearchServer:
    """Ready once it is made, and stopped at the end of a `with` block."""

    def __init__(self, corpus: object, *options: object, token: str = "") -> None:
        options = options if {"--socket", "--port"} & set(options) else ("--port", "0", *options)
        self.process = subprocess.Popen(
            [*GREPSEEK, "serve", "--corpus", str(corpus), *map(str, options)],
            env=os.environ | {"GREPSEEK_TOKEN": token},
            stdout=subprocess.PIPE,
            text=True,
        )
        self.url = self.process.stdout.readline().strip()
        if not self.url:
            raise RuntimeError("the server did not start")

    def connect(self, **options: Any) -> Client:
        return connect(self.url, **options)

    def connection(self) -> HTTPConnection:
        return HTTPConnection(self.url.removeprefix("http://"), timeout=60)

    def metric(self, name: str, **labels: str) -> float:
        with closing(self.connection()) as connection:
            connection.request("GET", "/metrics")
            families = text_string_to_metric_families(connection.getresponse().read().decode())
        samples = [sample for family in families for sample in family.samples]
        return sum(sample.value for sample in samples if (sample.name, sample.labels) == (name, labels))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.process.terminate()
        self.process.communicate(timeout=60)

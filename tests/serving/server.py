"""A real `grepseek serve`, on loopback or a Unix socket."""

import json
import os
import subprocess
import sys
import time
from http.client import HTTPConnection

from prometheus_client.parser import text_string_to_metric_families

import grepseek

GREPSEEK = [sys.executable, "-m", "grepseek"]
JSON = {"Content-Type": "application/json"}
ENDLESS = "awk 'BEGIN { while (1) n++ }'"
"""Runs until its timeout."""


class Server:
    def __init__(self, corpus, *options, token=""):
        options = options if {"--socket", "--port"} & set(options) else ("--port", "0", *options)
        self.process = subprocess.Popen(
            [*GREPSEEK, "serve", "--corpus", str(corpus), *map(str, options)],
            env=os.environ | {"GREPSEEK_TOKEN": token},
            stdout=subprocess.PIPE,
            text=True,
        )
        self.url = self.process.stdout.readline().strip()
        assert self.url, "the server did not start"

    def connect(self, **options):
        return grepseek.connect(self.url, **options)

    def connection(self):
        return HTTPConnection(self.url.removeprefix("http://"), timeout=60)

    def request(self, method, route, body=None, headers=JSON):
        """The status and body of one request, made as any other program would."""
        connection = self.connection()
        connection.request(method, route, json.dumps(body) if isinstance(body, dict) else body, headers)
        response = connection.getresponse()
        answer = response.status, response.read()
        connection.close()
        return answer

    def metric(self, name, **labels):
        families = text_string_to_metric_families(self.request("GET", "/metrics")[1].decode())
        samples = [sample for family in families for sample in family.samples]
        return sum(sample.value for sample in samples if (sample.name, sample.labels) == (name, labels))

    def wait_until_running(self, count):
        wait_until(lambda: self.metric("grepseek_running_searches") == count)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.terminate()
        self.process.communicate(timeout=60)


def wait_until(condition, tries=1500):
    # Tries are counted, not seconds, so that a stalled machine fails nothing.
    for _ in range(tries):
        if condition():
            return
        time.sleep(0.02)
    raise AssertionError("it never happened")

"""A real `grepseek serve`, with the means to poke it and to wait for it."""

import json
import time

from benchmarks.search_server import SearchServer

JSON = {"Content-Type": "application/json"}
ENDLESS = "awk 'BEGIN { while (1) n++ }'"
"""Runs until its timeout."""


class Server(SearchServer):
    def request(self, method, route, body=None, headers=JSON):
        """The status and body of one request, made as any other program would."""
        connection = self.connection()
        connection.request(method, route, json.dumps(body) if isinstance(body, dict) else body, headers)
        response = connection.getresponse()
        answer = response.status, response.read()
        connection.close()
        return answer

    def wait_until_running(self, count):
        wait_until(lambda: self.metric("grepseek_running_searches") == count)


def wait_until(condition, tries=1500):
    # Tries are counted, not seconds, so that a stalled machine fails nothing.
    for _ in range(tries):
        if condition():
            return
        time.sleep(0.02)
    raise AssertionError("it never happened")

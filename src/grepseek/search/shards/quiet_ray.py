"""Keeping a Ray cluster that we start from asking which cloud it is on."""

from contextlib import AbstractContextManager
from typing import Any
from unittest.mock import patch


def without_usage_process() -> AbstractContextManager[Any]:
    """Within this, a new cluster has no dashboard process.

    Even with the dashboard and usage reports off, Ray starts that process, and the first thing that it
    does is to call the cloud's metadata address. No option turns it off.
    """
    return patch("ray._private.node.Node.start_api_server")

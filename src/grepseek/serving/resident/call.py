"""One caller's command. While it runs, this process has the caller's streams, folder and variables.

`client/src/call.rs` is the other end.
"""

import io
import os
import socket
import struct
import sys
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

YOUR_TURN, BUSY, _WRITING, _STATUS = b"T", b"B", b"W", b"S"

_HEADER = struct.Struct("<II")
"""The size of what follows, and how many of its words are arguments."""
_STREAMS = 0, 1, 2
_SECONDS_TO_SEND = 2.0
"""A caller that was suspended while it waited must not hold up the others."""


@dataclass(frozen=True, slots=True)
class Call:
    connection: socket.socket
    arguments: list[str]
    variables: dict[bytes, bytes]
    files: list[int]
    """The three streams, and then the folder."""

    @staticmethod
    def receive(connection: socket.socket) -> "Call | None":
        """None if the caller has gone."""
        files: list[int] = []
        with suppress(OSError, struct.error):
            connection.settimeout(_SECONDS_TO_SEND)
            connection.send(YOUR_TURN)
            header, files, _, _ = socket.recv_fds(connection, _HEADER.size, len(_STREAMS) + 1)
            for file in files:
                os.set_inheritable(file, False)
            size, count = _HEADER.unpack(header)
            body = b""
            while len(body) < size and (part := connection.recv(size - len(body))):
                body += part
            if len(body) == size and len(files) > len(_STREAMS):
                words = body.split(b"\0")
                variables = dict(zip(words[count::2], words[count + 1 :: 2], strict=True))
                return Call(connection, list(map(os.fsdecode, words[:count])), variables, files)
        for file in files:
            os.close(file)
        return None

    def end(self, status: int) -> None:
        with suppress(OSError):
            self.connection.send(_STATUS + bytes([status % 256]))


class _Output(io.FileIO):
    """Tells the caller before the first byte. Until then, it can run the command itself if we die."""

    untold: socket.socket | None = None

    def write(self, data: Any, /) -> int:
        if self.untold is not None:
            self.untold.send(_WRITING)
            self.untold = None
        return super().write(data)


class Stage:
    """The parts of this process that calls take turns to have."""

    def __init__(self) -> None:
        self._nothing = os.open(os.devnull, os.O_RDWR)
        self._variables = dict(os.environb)
        self._output, usual = _Output(1, "w", closefd=False), sys.stdout
        self._is_unbuffered = getattr(usual, "write_through", False)
        sys.stdout = self._stdout = io.TextIOWrapper(
            io.BufferedWriter(self._output), usual.encoding, usual.errors
        )
        self.silence()

    @contextmanager
    def given_to(self, call: Call) -> Iterator[None]:
        try:
            for stream in _STREAMS:
                os.dup2(call.files[stream], stream)
            os.fchdir(call.files[-1])
            _set_variables(call.variables)
            tempfile.tempdir = None  # The one that was found last time may be gone.
            self._stdout.reconfigure(line_buffering=self._is_unbuffered or os.isatty(1))
            self._output.untold = call.connection
            yield
            _flush()
        finally:
            self._output.untold = None
            self.silence()
            _flush()  # What could not be written must not reach the next caller.
            for file in call.files:
                os.close(file)
            os.chdir("/")
            _set_variables(self._variables)

    def silence(self) -> None:
        for stream in _STREAMS:
            os.dup2(self._nothing, stream)


def _flush() -> None:
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError):
            stream.flush()


def _set_variables(variables: Mapping[bytes, bytes]) -> None:
    for name in [name for name in os.environb if name not in variables]:
        del os.environb[name]
    for name, value in variables.items():
        # A parent can pass on a name that cannot be set.
        if name and b"=" not in name:
            os.environb[name] = value

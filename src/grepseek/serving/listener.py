"""The socket that the search server listens on."""

import os
import socket
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path

from grepseek.base import GrepSeekError
from grepseek.corpus import TOKEN_VARIABLE
from grepseek.serving.access import is_loopback
from grepseek.serving.socket_file import removed_afterwards

DEFAULT_HOST, DEFAULT_PORT = "127.0.0.1", 8700


@dataclass(frozen=True, slots=True)
class Listener:
    """Bound, so that a taken address fails before a corpus is loaded, but not yet listening."""

    socket: socket.socket
    url: str


def bind(
    host: str | None, port: int | None, path: str | os.PathLike[str] | None, *, has_token: bool
) -> AbstractContextManager[Listener]:
    """A Unix socket at `path`, or else a port."""
    if path is None:
        return bind_port(host or DEFAULT_HOST, DEFAULT_PORT if port is None else port, has_token=has_token)
    if host is not None or port is not None:
        raise GrepSeekError("a socket takes the place of a host and a port; give one or the other")
    return bind_unix_socket(Path(path))


@contextmanager
def bind_port(host: str, port: int, *, has_token: bool) -> Iterator[Listener]:
    # The usual meaning of the name, which a resolver may give as ::1 alone.
    host = "127.0.0.1" if host == "localhost" else host
    if not has_token and not is_loopback(host):
        raise GrepSeekError(
            f"other machines could read the corpus at {host!r}, so the server needs a token. Give it and its "
            f"clients the same one, made with: export {TOKEN_VARIABLE}=$(openssl rand -hex 32)"
        )
    with socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET) as bound:
        bound.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        try:
            bound.bind((host, port))
        except OSError as error:
            raise GrepSeekError(f"cannot listen on {host} port {port}: {error.strerror}") from None
        host, port = bound.getsockname()[:2]
        yield Listener(bound, f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}")


@contextmanager
def bind_unix_socket(path: Path) -> Iterator[Listener]:
    """Only its owner may connect. A socket that a killed server left is replaced."""
    with socket.socket(socket.AF_UNIX) as bound:
        try:
            if path.is_socket() and not _is_listening(path):
                path.unlink()
            elif path.exists():
                raise OSError("a server is listening there" if path.is_socket() else "a file has that name")
            bound.bind(str(path))
            path.chmod(0o600)
        except OSError as error:
            raise GrepSeekError(f"cannot listen on {path}: {error.strerror or error}") from None
        with removed_afterwards(path):
            yield Listener(bound, f"unix:{path.absolute()}")


def _is_listening(path: Path) -> bool:
    with socket.socket(socket.AF_UNIX) as probe:
        probe.settimeout(1)
        try:
            probe.connect(str(path))
        except ConnectionRefusedError:
            return False
    return True

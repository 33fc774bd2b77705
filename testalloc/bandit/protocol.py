"""Lock-step messages over TCP: ASCII that ends in a NUL, with no handshake.

This module imports nothing heavy, so that a server can take its port before the engine loads.
"""

import errno
import re
import socket
import time
from contextlib import suppress

from testalloc.base.errors import InputError, require, require_between, require_whole

LOOPBACK = "127.0.0.1"
USUAL_PORT = 5000  # that of the benchmark's own programs
USUAL_TIMEOUT = 60.0  # seconds

_LONGEST = 256  # bytes in a message
_END = re.compile(rb"[\0\n]")  # a newline too, for people typing at a terminal
_PADDING = b"\0\r\n \t"
_START_SECONDS = 5.0  # for a server that was launched together with its client
_PARTING_SECONDS = 0.2  # for a peer to read our last message before we close


class Disconnected(InputError):
    """The other end has gone."""


class Channel:
    """Whole messages, however the network splits or joins them.

    Args:
        connection: A connected socket, which the channel now owns.
        peer: What error messages call the other end.
        timeout: Seconds for which the other end may be silent.
    """

    def __init__(self, connection: socket.socket, peer: str, timeout: float) -> None:
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._connection, self._peer, self._timeout = connection, peer, timeout
        self._unread = b""

    def send(self, message: str) -> None:
        """Send one message.

        Args:
            message: ASCII text, without the NUL that will end it.
        """
        self._connection.settimeout(self._timeout)
        try:
            self._connection.sendall(message.encode("ascii") + b"\0")
        except TimeoutError:
            raise InputError(f"The {self._peer} read nothing for {self._timeout:g} s.") from None
        except ConnectionError:
            raise Disconnected(f"The {self._peer} disconnected.") from None

    def receive(self) -> str:
        """The next message. Empty ones are skipped: C programs may pad a buffer with NULs."""
        deadline = time.monotonic() + self._timeout
        while True:
            self._unread = self._unread.lstrip(_PADDING)
            if end := _END.search(self._unread, 0, _LONGEST + 1):
                message, self._unread = self._unread[: end.start()], self._unread[end.end() :]
                return message.decode("ascii", "replace").strip()
            if len(self._unread) > _LONGEST:
                raise InputError(f"The {self._peer} sent over {_LONGEST} bytes without a NUL.")
            self._unread += self._read(deadline)

    def close(self) -> None:
        """Hang up. A peer that has sent ahead is first given a moment to read our last message.

        Closing on its unread input would reset the connection, which can lose that message. Any
        other peer is cut off at once, as some keep pulling until a send fails.
        """
        with self._connection, suppress(OSError, InputError):
            if not self._unread.lstrip(_PADDING):
                return
            self._connection.shutdown(socket.SHUT_WR)
            deadline = time.monotonic() + _PARTING_SECONDS
            while True:
                self._read(deadline)

    def _read(self, deadline: float) -> bytes:
        try:
            if (left := deadline - time.monotonic()) <= 0:
                raise TimeoutError
            self._connection.settimeout(left)
            arrived = self._connection.recv(4096)
        except TimeoutError:
            what = "no NUL to end its message" if self._unread else "no message"
            raise InputError(f"The {self._peer} sent {what} for {self._timeout:g} s.") from None
        except ConnectionError:
            arrived = b""
        if not arrived:
            raise Disconnected(f"The {self._peer} disconnected.")
        return arrived


def listen(host: str = LOOPBACK, port: int = USUAL_PORT) -> socket.socket:
    """A socket for one client to connect to.

    Args:
        host: The address to listen on.
        port: 0 takes any that is free.
    """
    _require_address(host, port, lowest=0)
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family, backlog=1)
    except (OSError, TypeError) as error:
        in_use = getattr(error, "errno", None) == errno.EADDRINUSE
        require(not in_use, f"Port {port} is in use; choose another, or 0 for any that is free.")
        raise InputError(f"Cannot listen on {host}, port {port}: {error}") from None


def accept(listener: socket.socket, timeout: float) -> Channel:
    """Wait for the first client, and turn later ones away.

    Args:
        listener: From `listen`. It is closed.
        timeout: Seconds for which the client may be silent, once connected.
    """
    with listener:
        return Channel(listener.accept()[0], "client", timeout)


def connect(host: str, port: int, timeout: float) -> Channel:
    """Connect to a server, giving it a few seconds to start.

    Args:
        host, port: Its address.
        timeout: Seconds for which it may be silent.
    """
    _require_address(host, port, lowest=1)
    deadline = time.monotonic() + min(timeout, _START_SECONDS)
    while True:
        try:
            return Channel(socket.create_connection((host, port), timeout), "server", timeout)
        except ConnectionRefusedError:
            require(time.monotonic() < deadline, f"No server is listening on {host}, port {port}.")
            time.sleep(0.05)
        except (OSError, UnicodeError) as error:
            raise InputError(f"Cannot reach {host}, port {port}: {error}") from None


def require_timeout(timeout: float) -> None:
    """Refuse a timeout that a socket cannot keep.

    Args:
        timeout: In seconds.
    """
    require_between("The timeout in seconds", timeout, 0.01, 1_000_000)


def _require_address(host: str, port: int, lowest: int) -> None:
    # An empty host, as from an unset shell variable, would mean every interface.
    require(host.strip(), "The host's name is empty.")
    require_whole("The port", port, lowest, 65_535)

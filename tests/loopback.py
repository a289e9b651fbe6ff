"""Keeps a test that writes to a server from reaching any but its own, even if a variable were missing."""

import socket
from contextlib import contextmanager
from unittest.mock import patch


@contextmanager
def loopback_only():
    """Any other host fails before it is looked up or connected to."""
    look_up, connect = socket.getaddrinfo, socket.socket.connect

    def guarded_look_up(host, *arguments, **options):
        assert host in ("127.0.0.1", b"127.0.0.1"), f"a test asked for {host}"
        return look_up(host, *arguments, **options)

    def guarded_connect(self, address):
        assert self.family == socket.AF_UNIX or address[0] == "127.0.0.1", f"a test asked for {address}"
        return connect(self, address)

    with patch("socket.getaddrinfo", guarded_look_up), patch("socket.socket.connect", guarded_connect):
        yield

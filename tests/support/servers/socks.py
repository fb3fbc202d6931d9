"""A SOCKS 5 proxy (RFC 1928 and 1929) that takes every connection to one port on loopback."""

import socket

from tests.support.servers.relay import Relay


class Socks(Relay):
    """`asked` has the login and the host of each connection."""

    def __init__(self, target):
        self.asked = []
        super().__init__(target)

    def finish_request(self, client, address):
        def take(count=None):
            """Without a count, one byte says how many."""
            return client.recv(count or take(1)[0], socket.MSG_WAITALL)

        assert take(1) == b"\5"
        login = None
        if 2 in take():
            client.sendall(b"\5\2")
            _, user, password = take(1), take(), take()
            login = f"{user.decode()}:{password.decode()}"
            client.sendall(b"\1\0")
        else:
            client.sendall(b"\5\0")
        self.asked.append((login, take().decode() if take(4)[3] == 3 else socket.inet_ntoa(take(4))))
        take(2)
        client.sendall(b"\5\0\0\1" + bytes(6))
        super().finish_request(client, address)

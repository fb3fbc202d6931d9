"""A line to a server that a test can cut."""

import re
import select
import socket
import socketserver
import threading
from contextlib import suppress

from tests.support.servers.daemons import HOST


class Relay(socketserver.ThreadingTCPServer):
    """`cut_at` hangs up instead of passing those bytes on. `cut_after` passes them on, and withholds the answer.

    `rewrites` maps a pattern in the server's answers to what the client gets instead.
    """

    daemon_threads = True

    def __init__(self, target):
        super().__init__((HOST, 0), None)
        self.target, self.port = target, self.server_address[1]
        self.cut_at = self.cut_after = None
        self.cuts, self.rewrites = 0, {}
        self._open = set()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.hang_up()
        self.server_close()

    def hang_up(self):
        for client in list(self._open):
            with suppress(OSError):
                client.shutdown(socket.SHUT_RDWR)

    def finish_request(self, client, _):
        self._open.add(client)
        with suppress(OSError), socket.create_connection((HOST, self.target)) as server:
            while data := (source := select.select([client, server], [], [])[0][0]).recv(65536):
                if source is server:
                    for pattern, instead in self.rewrites.items():
                        data = re.sub(pattern, instead, data)
                    client.sendall(data)
                    continue
                if self.cut_after and self.cut_after in data:
                    server.sendall(data)
                    server.recv(65536)
                if any(mark and mark in data for mark in (self.cut_at, self.cut_after)):
                    self.cuts += 1
                    break
                server.sendall(data)
        self._open.discard(client)

"""The wire protocol of SQL Server (MS-TDS 7.4), so that the real driver can be tested. It runs no SQL."""

import socketserver
import struct
import threading

from tests.support.servers.daemons import HOST

_BATCH, _REPLY, _ATTENTION, _LOGIN, _PRELOGIN = 1, 4, 6, 16, 18
_COLUMNS, _ERROR, _LOGIN_ACK, _ROW, _DONE = 0x81, 0xAA, 0xAD, 0xD1, 0xFD
_MORE, _FAILED, _COUNTED, _CANCELED = 1, 2, 16, 32
_INT, _NO_ENCRYPTION = 0x38, 2


def _text(text, length="B"):
    return struct.pack(f"<{length}", len(text)) + text.encode("utf-16-le")


def _sized(token, content):
    return struct.pack("<BH", token, len(content)) + content


def _done(status=0, count=0):
    return struct.pack("<BHHQ", _DONE, status, 0, count)


def _outcome(outcome, more):
    if isinstance(outcome, dict):
        columns = b"".join(struct.pack("<IHB", 0, 0, _INT) + _text(name) for name in outcome)
        row = struct.pack(f"<B{len(outcome)}i", _ROW, *outcome.values())
        return struct.pack("<BH", _COLUMNS, len(outcome)) + columns + row + _done(more | _COUNTED, 1)
    if isinstance(outcome, int):
        return _done(more | _COUNTED, outcome)
    number, message = outcome
    details = struct.pack("<IBB", number, 1, 16) + _text(message, "H") + _text("") + _text("") + struct.pack("<I", 1)
    return _sized(_ERROR, details) + _done(more | _FAILED)


class SqlServer(socketserver.ThreadingTCPServer):
    """`answers` has the outcomes of a batch: a row of whole numbers, a count of changed rows, or (error, message).

    `batches` has each of those batches that came, and `saved` those that were committed or ran in no transaction.
    """

    daemon_threads = True

    def __init__(self):
        super().__init__((HOST, 0), _Session)
        self.answers, self.batches, self.saved = {}, [], []
        self.configuration = {"client": "mssql", "connection": {"host": HOST, "port": self.server_address[1]}}
        self.configuration["connection"] |= {"user": "clerk", "password": "pw-Z9!x"}
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Session(socketserver.StreamRequestHandler):
    def handle(self):
        self._depth, self._open = 0, []
        while head := self.rfile.read(8):
            kind, _, size = struct.unpack_from(">BBH", head)
            reply = self._reply(kind, self.rfile.read(size - 8))
            self.wfile.write(struct.pack(">BBH4x", _REPLY, 1, len(reply) + 8) + reply)

    def _reply(self, kind, content):
        if kind == _PRELOGIN:
            return struct.pack(">BHHBHHB", 0, 11, 6, 1, 17, 1, 255) + bytes([16, 0, 0, 0, 0, 0, _NO_ENCRYPTION])
        if kind == _LOGIN:
            return (
                _sized(_LOGIN_ACK, struct.pack(">BI", 1, 0x74000004) + _text("Test") + bytes([16, 0, 0, 0])) + _done()
            )
        if kind == _ATTENTION:
            return _done(_CANCELED)
        assert kind == _BATCH
        *first, last = self._run(content[int.from_bytes(content[:4], "little") :].decode("utf-16-le")) or [0]
        return b"".join(_outcome(outcome, _MORE) for outcome in first) + _outcome(last, 0)

    def _run(self, sql):
        self._depth += sql.count("BEGIN TRAN")
        if sql in self.server.answers:
            self.server.batches.append(sql)
            (self._open if self._depth else self.server.saved).append(sql)
            self._depth -= sql.count("COMMIT")
            return self.server.answers[sql]
        if "COMMIT" in sql.split():
            if "@@TRANCOUNT = 1" in sql and self._depth != 1:
                return [(50000, sql.split("'")[1])]
            self._depth -= 1
            self.server.saved += [] if self._depth else self._open
        if "ROLLBACK" in sql:
            self._depth = 0
        if not self._depth:
            self._open = []
        return []

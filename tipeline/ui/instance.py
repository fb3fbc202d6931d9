"""One window for each home: a second launch brings the first to the front."""

import hashlib
import os

from PySide6.QtNetwork import QLocalServer, QLocalSocket

from tipeline.db.home import Home

_PATIENCE_MS = 1000


def claim_window(home: Home) -> QLocalServer | None:
    """Returns a server that marks this process as the owner of the home's window.

    Returns None if another process owns the window. That process has then been told, by its server's `newConnection`.
    """
    name = "tipeline-" + hashlib.sha256(os.fsencode(home.root)).hexdigest()[:16]
    probe = QLocalSocket()
    probe.connectToServer(name)
    if probe.waitForConnected(_PATIENCE_MS):
        return None
    QLocalServer.removeServer(name)  # A crash may have left a socket behind.
    server = QLocalServer()
    server.setSocketOptions(QLocalServer.SocketOption.UserAccessOption)
    server.listen(name)
    server.newConnection.connect(lambda: server.nextPendingConnection().deleteLater())
    return server

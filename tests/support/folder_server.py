"""A folder served on loopback, which notes what was asked for."""

from contextlib import contextmanager
from urllib.parse import unquote, urlsplit

from tests.support.servers.web import NOT_FOUND, Web


@contextmanager
def serving(folder):
    """Gives the server's address, and the list of its requests."""

    class Files(Web):
        def reply_to(self, request):
            path = folder / unquote(urlsplit(request.target).path).lstrip("/")
            return path.read_bytes() if path.is_file() else NOT_FOUND

    with Files() as server:
        yield server.url, server.requests

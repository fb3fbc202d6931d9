"""A web server on loopback that notes what is posted to it."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Inbox:
    """`answer(body)` may be replaced: it gives the status, or None to hang up without one."""

    def __init__(self):
        self.received, self.attempts = [], []
        self.answer = lambda body: 200
        inbox = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                length = int(self.headers["content-length"])
                if len(body := self.rfile.read(length)) < length:
                    return
                inbox.attempts.append(body := body.decode())
                status = inbox.answer(body)
                if status in (200, None):
                    inbox.received.append(body)
                if status:
                    reply = f'{{"number": {len(inbox.received)}}}'.encode()
                    self.send_response(status)
                    self.send_header("content-length", str(len(reply)))
                    self.end_headers()
                    self.wfile.write(reply)

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self._server.handle_error = lambda *_: None  # Workers are killed in the middle of requests.
        self._thread = threading.Thread(target=self._server.serve_forever, args=(0.01,))
        self.url = f"http://127.0.0.1:{self._server.server_port}/"

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()
        self._thread.join()

    def post(self, data, more=""):
        """A step, on one line."""
        params = f'{{url: "{self.url}", method: post, data: "{data}", allowPrivateNetwork: true}}'
        return f"{{group: http, name: request, params: {params}{more and ', '}{more}}}"

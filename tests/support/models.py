"""A server on loopback that speaks OpenAI's and Anthropic's APIs, and says what a test tells it to."""

import json
import select
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

SILENCE = object()
"""No reply until the client hangs up."""


@dataclass
class Raw:
    status: int
    body: str
    headers: tuple = ()


@dataclass
class Stopped:
    text: str
    openai: str
    anthropic: str


def error(status, message="No."):
    return Raw(status, json.dumps({"type": "error", "error": {"type": "error", "message": message}}))


class ModelServer:
    """`say` queues replies: a text, an object to send as JSON text, or one of the above."""

    def __init__(self):
        self.replies, self.calls, self.hung_up = [], [], threading.Event()
        server = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = json.loads(self.rfile.read(int(self.headers["content-length"])))
                server.calls.append({"path": self.path, "headers": self.headers, "body": body})
                reply = server.replies.pop(0) if server.replies else error(400, "The test has nothing more to say.")
                if reply is SILENCE:
                    if select.select([self.connection], [], [], 60)[0]:
                        server.hung_up.set()
                    return
                reply = reply if isinstance(reply, Raw) else _spoken(self.path, reply)
                self.send_response(reply.status)
                kind = "text/html" if reply.body.startswith("<") else "application/json"
                for name, value in (("content-type", kind), ("retry-after-ms", "1"), *reply.headers):
                    self.send_header(name, value)
                self.send_header("content-length", str(len(data := reply.body.encode())))
                self.end_headers()
                self.wfile.write(data)

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self._thread = threading.Thread(target=self._server.serve_forever, args=(0.01,))
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()
        self._thread.join()

    def say(self, *replies):
        self.replies += replies

    @property
    def heard(self):
        return json.dumps([call["body"] for call in self.calls], ensure_ascii=False)


def _spoken(path, reply):
    if not isinstance(reply, Stopped):
        reply = Stopped(reply if isinstance(reply, str) else json.dumps(reply), "stop", "end_turn")
    if path == "/v1/messages":
        content = [{"type": "text", "text": reply.text}]
        body = {"type": "message", "role": "assistant", "content": content, "stop_reason": reply.anthropic}
    elif path.endswith("/chat/completions"):
        choice = {"index": 0, "message": {"role": "assistant", "content": reply.text}, "finish_reason": reply.openai}
        body = {"object": "chat.completion", "created": 0, "choices": [choice]}
    else:
        return error(404, "Not found")
    return Raw(200, json.dumps({"id": "1", "model": "test"} | body))

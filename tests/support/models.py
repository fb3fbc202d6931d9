"""A server on loopback that speaks OpenAI's and Anthropic's APIs, and says what a test tells it to."""

import json
import select
import threading
from dataclasses import dataclass

from tests.support.servers.web import HANG_UP, Web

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
    tokens_read: int | None = None


def error(status, message="No."):
    return Raw(status, json.dumps({"type": "error", "error": {"type": "error", "message": message}}))


class ModelServer(Web):
    """`say` queues replies: a text, an object to send as JSON text, or one of the above."""

    def __init__(self):
        super().__init__()
        self.replies, self.calls, self.hung_up = [], [], threading.Event()
        self.models, self.listings = None, 0

    def reply_to(self, request):
        if request.method == "GET":
            self.listings += 1
            if isinstance(self.models, str):
                return 200, {"Content-Type": "text/html"}, self.models
            return (403, {}, {}) if self.models is None else {"object": "list", "data": self.models, "has_more": False}
        self.calls.append({"path": request.target, "headers": request.headers, "body": json.loads(request.body)})
        reply = self.replies.pop(0) if self.replies else error(400, "The test has nothing more to say.")
        if reply is SILENCE:
            if select.select([request.connection], [], [], 60)[0]:
                self.hung_up.set()
            return HANG_UP
        reply = reply if isinstance(reply, Raw) else _spoken(request.target, reply)
        kind = "text/html" if reply.body.startswith("<") else "application/json"
        return reply.status, {"content-type": kind, "retry-after-ms": 1, **dict(reply.headers)}, reply.body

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
    if reply.tokens_read:
        body["usage"] = {"input_tokens": reply.tokens_read, "prompt_tokens": reply.tokens_read}
    return Raw(200, json.dumps({"id": "1", "model": "test"} | body))

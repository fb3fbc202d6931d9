"""A web server on loopback that notes what is posted to it."""

from tests.support.servers.web import HANG_UP, Web


class Inbox(Web):
    """`answer(body)` may be replaced: it gives the status, or None to hang up without one."""

    def __init__(self):
        super().__init__()
        self.received, self.attempts, self.keys = [], [], []
        self.answer = lambda body: 200

    def reply_to(self, request):
        self.attempts.append(body := request.body.decode())
        self.keys.append(request.headers.get("Idempotency-Key"))
        status = self.answer(body)
        if status in (200, None):
            self.received.append(body)
        headers = {"Retry-After": "3600"} if status == 503 else {}  # So it is known not to have been done.
        return (status, headers, f'{{"number": {len(self.received)}}}') if status else HANG_UP

    def post(self, data, more="", params=""):
        """A step, on one line."""
        params = (
            f'{{url: "{self.url}", method: post, data: "{data}", allowPrivateNetwork: true{params and ", "}{params}}}'
        )
        return f"{{group: http, name: request, params: {params}{more and ', '}{more}}}"

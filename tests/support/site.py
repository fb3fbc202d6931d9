"""A small web application with a login, and an order form whose fields move and change their names on every load."""

import random

from tests.support.programs import need_program
from tipeline.connectors.browser.session import installed
from tipeline.sdk import StepError

PASSWORD = "s3cret-Portal!"
HTML = {"Content-Type": "text/html; charset=utf-8"}


def need_browser():
    try:
        installed()
    except StepError:
        need_program("chromium")


class Portal:
    def __init__(self, web):
        self.url, self.logins, self.orders = web.url, 0, []
        self.confirms = lambda order: True
        self._chance = random.Random(1)
        web.pages.update({"/login": self._login, "/order": self._order})

    def _login(self, request):
        if request.method == "GET":
            form = "<label>User <input name=u></label><label>Password <input name=p type=password></label>"
            return 200, HTML, f"<form method=post>{form}<button>Log in</button></form>"
        self.logins += 1
        return 200, HTML | ({"Set-Cookie": "session=open"} if request.form["p"] == PASSWORD else {}), "<h1>Welcome</h1>"

    def _order(self, request):
        if request.headers["cookie"] != "session=open":
            return 403, HTML, "<h1>Log in first</h1>"
        if request.method == "POST":
            order = {name.partition("-")[0]: value for name, value in request.form.items()}
            self.orders.append((order["Customer"], order["Amount"]))
            return 200, HTML, f"<p id=confirmation>C-{len(self.orders)}</p>" if self.confirms(order) else "<p>Busy</p>"
        fields = [
            f"<div><label>{label}:</label><input name={label}-{self._chance.randrange(9999)}></div>"
            for label in self._chance.sample(["Customer", "Amount", "Remark"], 3)
        ]
        return 200, HTML, f"<form method=post>{''.join(fields)}<input type=submit value=Submit></form>"

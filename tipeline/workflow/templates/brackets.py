"""A filter's argument in brackets: `a | times: b | plus: (c | times: d)`.

Liquid cannot parse this, so each bracket is replaced by a string literal, and parsed separately afterwards.
"""

import re

_MARK = "\0bracket "
_SIGNS = re.compile(r""""[^"]*"|'[^']*'|[:,]\s*\(|[()|]""")


def hide(expression: str) -> str:
    """Replaces each bracketed argument that holds a filter by a string literal. Other brackets are ranges."""
    pieces, done, start, depth, has_filter = [], 0, 0, 0, False
    for found in _SIGNS.finditer(expression):
        sign = found[0][-1]
        if sign == "(" and depth:
            depth += 1
        elif sign == "(" and len(found[0]) > 1:
            start, depth, has_filter = found.end(), 1, False
        elif sign == "|":
            has_filter = True
        elif sign == ")" and depth:
            depth -= 1
            if not depth and has_filter:
                inside = expression[start : found.start()].encode(errors="surrogatepass").hex()
                pieces += [expression[done : start - 1], f'"{_MARK}{inside}"']
                done = found.end()
    return "".join([*pieces, expression[done:]])


def hidden_in(text: str) -> str | None:
    return bytes.fromhex(text.removeprefix(_MARK)).decode(errors="surrogatepass") if text.startswith(_MARK) else None

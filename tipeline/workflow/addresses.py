"""Web addresses that are secrets themselves: whoever has a webhook's address, or a signed link, can use it."""

import re
from collections.abc import Iterator

_TEMPLATE = r"\{\{[^{}\n]{0,200}\}\}"
_ADDRESS = re.compile(rf"(?::\\?/\\?/|(?<=\}}\}})(?=/))(?:{_TEMPLATE}|[^\s\"'<>“”])+")
_KNOWN_PATH = re.compile(
    r"/(?:services|workflows|triggers|commands|actions)/[TE][A-Z0-9]{2,20}/(?:[A-Z0-9]+/){1,2}([\w-]{8,})"  # Slack
    r"|/bot([0-9]{5,}(?::|%3[Aa])[\w-]{20,})"  # Telegram
    r"|/hooks/catch/[0-9]+/(\w+)"  # Zapier
    r"|/with/key/([\w-]{10,})"  # IFTTT
    r"|/macros/s/([\w-]{20,})",  # Google Apps Script
    re.ASCII,
)
_HOOK = re.compile(
    r"\A://(?:hooks?\.|hc-ping\.com|[^/]{0,100}webhook\.)[^/]*|/(?:incoming-?)?(?:web-?)?hook(?:s|b2|-test)?(?=/)", re.I
)
"""What comes before the secret at Teams, Discord, Mattermost, Make, n8n, Webex and most others."""
_SEGMENT = re.compile(r"/([\w@=-]{16,}+)(?!\.\w)", re.ASCII)
_SIGNED = re.compile(r"(?:[?&;]|\\u0026)(?:[\w-]{1,20}[_-])?(?:(sig|signature)|\w{0,20}key|code|auth|jwt|appid)=", re.I)
_VALUE = re.compile(r"[\w%+/=~-]+(?:\.[\w%+/=~-]+)*", re.ASCII)
_RANDOM = re.compile(r"[0-9][A-Za-z]+[0-9]|[A-Za-z][0-9]+[A-Za-z]|[a-z][A-Z]+[a-z]+[A-Z]")
_SHORTEST_SIGNATURE, _SHORTEST_KEY = 8, 20


def address_secrets(text: str) -> Iterator[tuple[int, int]]:
    """Yields the (start, end) of each secret in a text's addresses. An address may hold or begin with a template."""
    for found in _ADDRESS.finditer(text):
        address = found[0].replace("\\/", "//")  # Undoes JSON's escaped slashes without shifting any position.
        for start, end in sorted({*_in_path(address.partition("?")[0]), *_in_query(address)}):
            yield found.start() + start, found.start() + end


def _in_path(path: str) -> Iterator[tuple[int, int]]:
    if known := _KNOWN_PATH.search(path):
        yield known.span(known.lastindex or 0)
    elif hook := _HOOK.search(path):
        yield from (segment.span(1) for segment in _SEGMENT.finditer(path, hook.end()) if _is_random(segment[1]))


def _in_query(address: str) -> Iterator[tuple[int, int]]:
    """Yields the spans of secrets in a query. `key` and `code` are common names, so their values must look random."""
    end = 0
    for name in _SIGNED.finditer(address):
        if name.start() >= end and (value := _VALUE.match(address, name.end())):
            end = value.end()
            length = len(value[0])
            if length >= _SHORTEST_SIGNATURE if name[1] else length >= _SHORTEST_KEY and _is_random(value[0]):
                yield value.span()


def _is_random(text: str) -> bool:
    """Whether text looks like a generated key, and not like a number or words such as new-order-2027."""
    return bool(_RANDOM.search(text[:100]))

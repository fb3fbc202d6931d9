"""The operations that an OpenAPI 3 description lists."""

import re
from collections.abc import Callable, Iterator
from fnmatch import fnmatchcase
from itertools import chain, count
from typing import Annotated, Literal
from urllib.parse import urljoin

import msgspec

from tipeline.connectors.http.request import AllowPrivate, Exchange, Headers, private_help
from tipeline.sdk import Context, DataError, Effect, Field, Row, Url, Value, action, from_json

MAX_DESCRIPTION_BYTES = 30_000_000

_METHODS = ("get", "put", "post", "delete", "options", "head", "patch")
_FORMATS: dict[str, Callable[[list[str]], str]] = {
    "camelCase": lambda words: "".join(words[:1] + [word.capitalize() for word in words[1:]]),
    "pascalCase": lambda words: "".join(map(str.capitalize, words)),
    "snakeCase": "_".join,
    "kebabCase": "-".join,
}


class _Variable(msgspec.Struct):
    default: str | int = ""


class _Server(msgspec.Struct):
    url: str
    variables: dict[str, _Variable] = {}


class _Operation(msgspec.Struct, rename="camel"):
    operation_id: str = ""
    summary: str | None = ""
    servers: list[_Server] = []


class _Description(msgspec.Struct):
    openapi: str | float
    paths: dict[str, Value] = {}
    servers: list[_Server] = []


@action(
    Effect.READS,
    title="Read a web service's description",
    sentence="Read the operations of {url}",
    result="endpoints",
    keywords="openapi swagger specification",
)
@private_help
def load(
    run: Context,
    url: Url,
    include: list[str] | None = None,
    exclude: list[str] | None = None,
    use_path_as_id: Annotated[bool, Field(label="Name them by their paths", advanced=True)] = False,
    id_format: Annotated[
        Literal["camelCase", "snakeCase", "kebabCase", "pascalCase"] | None, Field(advanced=True)
    ] = None,
    headers: Headers = None,
    allow_private_network: AllowPrivate = False,
) -> Row:
    """Reads an OpenAPI 3 description, in JSON or YAML. The result has the url, method, path and summary under each id.

    An id that comes twice gets a number the second time, as in getPets2.

    Args:
        url: Where the description is.
        include: Only the operations with these ids or paths. A * stands for anything.
        exclude: Not the operations with these ids or paths.
        use_path_as_id: Make ids such as getPetsId from the method and the path, as for operations that have none.
        id_format: How to spell the ids.
        headers: Further headers, such as Authorization.
    """
    exchange = Exchange(run, "get", url, allow_private_network, headers)
    with exchange.reply() as reply:
        exchange.expect_success(reply)
        content = b"".join(exchange.parts(reply, MAX_DESCRIPTION_BYTES, "Use a smaller description."))
    found: Row = {}
    for own_id, endpoint in _operations(content.decode(errors="replace"), str(reply.url)):
        name = (
            own_id if own_id and not use_path_as_id else _spelt(f"{endpoint['method']} {endpoint['path']}", "camelCase")
        )
        name = _spelt(name, id_format) if id_format else name
        names = (name, own_id, endpoint["path"])
        if (include and not _is_listed(names, include)) or _is_listed(names, exclude or []):
            continue
        numbered = (f"{name}{number}" for number in count(2))
        found[next(free for free in chain([name], numbered) if free not in found)] = endpoint
    return found


def _operations(text: str, url: str) -> Iterator[tuple[str, Row]]:
    from ruamel.yaml import YAML
    from ruamel.yaml.error import YAMLError

    try:
        document = from_json(text) if text.lstrip("\ufeff \r\n\t").startswith("{") else YAML(typ="safe").load(text)
        description = msgspec.convert(document, _Description)
        for path, item in description.paths.items():
            for method in (method for method in _METHODS if path.startswith("/") and method in item):
                operation = msgspec.convert(item[method], _Operation)
                servers = operation.servers or msgspec.convert(item, _Operation).servers or description.servers
                address = _base(servers[0] if servers else _Server("/"), url) + path
                details = {"url": address, "method": method.upper(), "path": path, "summary": operation.summary or ""}
                yield operation.operation_id, details
    except (YAMLError, ValueError, TypeError, RecursionError, msgspec.ValidationError) as error:
        fix = "Give the address of the service's openapi.json or openapi.yaml."
        raise DataError("That is not an OpenAPI 3 description.", cause=f"{str(error)[:300]}.", fix=fix) from error


def _base(server: _Server, url: str) -> str:
    filled = re.sub(r"\{(\w+)\}", lambda found: str(server.variables.get(found[1], _Variable()).default), server.url)
    return urljoin(url, filled).rstrip("/")


def _spelt(name: str, format: str) -> str:
    return _FORMATS[format]([word.lower() for word in re.findall(r"[A-Z]+\d*(?![a-z])|[A-Z]?[^\W_A-Z]+", name)])


def _is_listed(names: tuple[str, ...], patterns: list[str]) -> bool:
    return any(fnmatchcase(name, pattern) for name in names if name for pattern in patterns)

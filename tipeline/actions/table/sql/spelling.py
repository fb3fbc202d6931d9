"""Names and placeholders in the text of a query."""

import re

_QUOTED = r"""'[^']*'|--.*|/\*[\s\S]*?\*/|\[[^\]]*\]|`[^`]*`|"(?P<name>(?:[^"]|"")*)\""""
_PLACEHOLDER = re.compile(rf"{_QUOTED}|(?P<mark>\?\d*|(?<!\w)[:@$]\w+)")


def quoted(name: str) -> str:
    return "`" + name.replace("`", "``") + "`"


def strictly_quoted(sql: str) -> str:
    """SQLite takes a misspelt "name" in double quotes for a text, but not one in backticks."""
    return re.sub(_QUOTED, lambda found: found[0] if found[1] is None else quoted(found[1].replace('""', '"')), sql)


def with_named_placeholders(sql: str) -> str:
    """Each becomes :p and the number that SQLite gives it, so that rewriting may move or repeat it."""
    numbers: dict[str, int] = {}

    def named(found: re.Match[str]) -> str:
        if not (mark := found["mark"]):
            return found[0]
        if mark == "?" or mark not in numbers:
            numbers[mark] = int(mark[1:]) if mark[1:].isdigit() else max(numbers.values(), default=0) + 1
        return f" :p{numbers[mark]} "

    return _PLACEHOLDER.sub(named, sql)


def names_in(sql: str) -> set[str]:
    """In small letters. Keywords and texts are among them, since SQLite can take either for a name."""
    from sqlglot import TokenError, tokenize

    try:
        return {token.text.lower() for token in tokenize(sql, "sqlite")}
    except TokenError:
        return set()  # Such a query is refused, with its cause, before it meets any row.

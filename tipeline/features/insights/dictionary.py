"""Reads the data dictionary from its Markdown page, resources/data-dictionary.md."""

import re
from importlib.resources import files

from tipeline.db.paging import Schema


class ViewInfo(Schema):
    name: str
    description: str
    columns: dict[str, str]
    """The meaning of each column. A key of a JSON column is named like `details.line`."""
    problem: str | None = None
    """Why a custom view cannot be used."""


def dictionary() -> dict[str, ViewInfo]:
    views: dict[str, ViewInfo] = {}
    page = files("tipeline.resources").joinpath("data-dictionary.md").read_text(encoding="utf-8")
    for section in re.split(r"^#{2,3} ", page, flags=re.MULTILINE)[1:]:
        heading, description = section.split("\n\n")[:2]
        name, dot, column = heading.partition(".")
        view = views.setdefault(name, ViewInfo(name, description.replace("`", ""), {}))
        for names, meaning in re.findall(r"^\| (`.+?`) \| (.+) \|$", section, re.MULTILINE):
            for key in re.findall(r"`(\w+)`", names):
                same = re.fullmatch(r"As in `(\w+)`", meaning)
                view.columns[column + dot + key] = views[same[1]].columns[key] if same else meaning.replace("`", "")
    return views

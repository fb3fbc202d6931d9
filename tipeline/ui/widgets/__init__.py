"""The parts that pages are made of."""

from tipeline.ui.widgets.badges import Badge, IconTile, Look, paint_badge, status_look
from tipeline.ui.widgets.cells import Cell, Column, menu_column
from tipeline.ui.widgets.controls import Button, Disclosure, DropDown, MenuItem, SearchBox, Tabs, menu
from tipeline.ui.widgets.dialogs import Dialog, choose_path, confirm
from tipeline.ui.widgets.labels import Label, Markdown, Notice
from tipeline.ui.widgets.layouts import clear, column, field, holding, restyle, row, scrolling
from tipeline.ui.widgets.panels import Card, EmptyState
from tipeline.ui.widgets.table import Table
from tipeline.ui.widgets.values import ValueView

__all__ = [
    "Badge",
    "Button",
    "Card",
    "Cell",
    "Column",
    "Dialog",
    "Disclosure",
    "DropDown",
    "EmptyState",
    "IconTile",
    "Label",
    "Look",
    "Markdown",
    "MenuItem",
    "Notice",
    "SearchBox",
    "Table",
    "Tabs",
    "ValueView",
    "choose_path",
    "clear",
    "column",
    "confirm",
    "field",
    "holding",
    "menu",
    "menu_column",
    "paint_badge",
    "restyle",
    "row",
    "scrolling",
    "status_look",
]

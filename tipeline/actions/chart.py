"""Charts as picture files."""

import warnings
from collections.abc import Iterator
from contextlib import suppress
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, TypeAlias

from tipeline.connectors.optional_dependencies import optional_package
from tipeline.sdk import (
    Column,
    Context,
    DataError,
    Effect,
    Field,
    OutputFile,
    Row,
    Table,
    action,
    display,
    is_empty,
    to_moment,
    to_number,
)
from tipeline.tables.common.names import columns_named

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_POINTS = 200_000
MOST_BARS = 500

_Kind: TypeAlias = Literal["column", "bar", "line", "pie", "scatter"]
_Pixels: TypeAlias = Annotated[int, Field(minimum=200, maximum=8000, advanced=True)]
_Series: TypeAlias = dict[str, list[float]]

_COLOURS = ("#2f6fde", "#f08c1e", "#1c9c72", "#d1495b", "#7d5ba6", "#19a7c4", "#c9a400", "#6b7785")
_STYLE: dict[Any, Any] = {
    "text.parse_math": False,  # Or the text between two dollar signs would be set as a formula.
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#9aa3ad",
    "axes.axisbelow": True,
    "axes.titleweight": "bold",
    "axes.titlepad": 14,
    "figure.constrained_layout.h_pad": 0.15,
    "figure.constrained_layout.w_pad": 0.15,
    "grid.color": "#e4e7eb",
    "legend.frameon": False,
    "date.converter": "concise",
    "svg.hashsalt": "chart",
}
# Without the time of saving, the same rows give the same file.
_METADATA: dict[str, Any] = {".png": None, ".jpg": None, ".svg": {"Date": None}, ".pdf": {"CreationDate": None}}
_MOST_LABELS = 30
_USUAL_FONT = "DejaVu Sans"
_BOXES = ("Last Resort", "LastResort", ".LastResort")
"""These fonts have a box for every letter."""


@action(Effect.FILES, title="Save a chart", sentence="Save a {kind} chart of {rows} as {path}", result="chart",
        keywords="graph plot diagram bar line pie report")  # fmt: skip
def save(
    run: Context,
    path: OutputFile,
    rows: Table,
    x: Annotated[Column, Field(label="Labels from")],
    y: Annotated[list[Column], Field(label="Numbers from")],
    kind: _Kind = "column",
    title: str = "",
    width: _Pixels = 1200,
    height: _Pixels = 700,
) -> Path:
    """Draws a table as a chart, one bar or point for each row, and gives the path of the picture.

    Args:
        path: A .png, .jpg, .svg or .pdf file.
        rows: The table. Summarize it first for totals.
        x: The column that names each bar or places each point, such as Month.
        y: One or more columns of numbers. An empty cell leaves a gap.
        kind: Columns stand upright and bars lie flat. A pie shows one column of numbers.
        title: The heading above it.
        width: In pixels.
        height: In pixels.
    """
    matplotlib = optional_package("matplotlib", extra="charts")
    from matplotlib.figure import Figure

    suffix = path.suffix.lower().replace(".jpeg", ".jpg")
    if suffix not in _METADATA:
        raise DataError(f"A chart cannot be saved as {path.name}.", fix="End the name with .png, .jpg, .svg or .pdf.")
    _check(rows, y, kind)
    x, *y = columns_named([x, *y], rows)
    series = {column: _numbers(rows, column) for column in y}
    fonts = _fonts_for("".join([title, x, *y, *(display(row.get(x)) for row in rows)]))
    with matplotlib.rc_context(_STYLE | {"font.family": fonts}), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # About a crowded layout, and about characters that have no shape.
        dots = max(width, height) / 9
        figure = Figure(figsize=(width / dots, height / dots), dpi=dots, layout="constrained")
        axes = figure.subplots()
        axes.set_prop_cycle(color=_COLOURS)
        axes.set_title(title, loc="left")
        if kind == "pie":
            _draw_pie(axes, [display(row.get(x)) for row in rows], series)
        else:
            _draw(axes, kind, rows, x, series)
        with run.files.writing(path) as content:
            figure.savefig(content, format=suffix[1:], metadata=_METADATA[suffix])
    return path


def _fonts_for(text: str) -> list[str]:
    """The usual font, then installed ones for the letters that it lacks, which would show as boxes."""
    from matplotlib import font_manager

    lacking = {ord(letter) for letter in set(text) if letter.isprintable() and not letter.isspace()}
    chosen: list[str] = []
    for name in _font_names():
        with suppress(OSError, RuntimeError, ValueError):  # One that was removed, or that cannot be drawn.
            file = font_manager.findfont(font_manager.FontProperties(family=[name]), fallback_to_default=False)
            if (has := lacking & font_manager.get_font(file).get_charmap().keys()) or not chosen:
                chosen.append(name)
                lacking -= has
        if not lacking:
            return chosen
    raise DataError(
        f"No font on this computer has the letters “{''.join(map(chr, sorted(lacking)[:10]))}” for the chart.",
        fix="Install a font that has them, such as Noto Sans, or change the labels.",
    )


def _font_names() -> Iterator[str]:
    from matplotlib import font_manager

    yield _USUAL_FONT
    known = font_manager.fontManager  # Its list is from the day that matplotlib was first used.
    for file in set(font_manager.findSystemFonts()) - {font.fname for font in known.ttflist}:
        with suppress(OSError, RuntimeError, ValueError):
            known.addfont(file)
    yield from sorted({font.name for font in known.ttflist if not font.name.startswith(_BOXES)})


def _check(rows: list[Row], y: list[str], kind: _Kind) -> None:
    if not rows or not y:
        raise DataError("There is nothing to draw.", fix="Give rows and a column of numbers, or skip this step.")
    most = MOST_POINTS if kind in ("line", "scatter") else MOST_BARS
    if len(rows) * len(y) > most:
        raise DataError(f"A {kind} chart is limited to {most:,} numbers.", fix="Summarize the table first.")


def _numbers(rows: list[Row], column: str) -> list[float]:
    numbers = []
    for position, row in enumerate(rows, 1):
        try:
            numbers.append(float("nan" if is_empty(row.get(column)) else to_number(row[column])))
        except DataError as error:
            error.about("rows", f"Row {position:,}, {column}")
            raise
    return numbers


def _draw_pie(axes: "Axes", labels: list[str], series: _Series) -> None:
    numbers, *others = series.values()
    shares = [(label, number) for label, number in zip(labels, numbers, strict=True) if number > 0]
    if others or not shares or any(number < 0 for number in numbers):
        raise DataError("A pie needs one column of numbers above zero.", fix="Choose a column chart instead.")
    whole = sum(number for _, number in shares)
    named = [f"{label}  {number / whole:.0%}" for label, number in shares]
    sizes = [number for _, number in shares]
    axes.pie(sizes, labels=named, startangle=90, counterclock=False, wedgeprops={"edgecolor": "white"})


def _draw(axes: "Axes", kind: _Kind, rows: list[Row], x: str, series: _Series) -> None:
    labels = [row.get(x) for row in rows]
    across, along = (axes.yaxis, axes.xaxis) if kind == "bar" else (axes.xaxis, axes.yaxis)
    places: list[Any] = list(range(len(rows)))
    if kind in ("line", "scatter") and all(isinstance(label, date) for label in labels):
        places = [to_moment(label).astimezone().replace(tzinfo=None) for label in labels]
    elif kind == "scatter":
        places = _numbers(rows, x)
    else:
        step = -(-len(rows) // _MOST_LABELS) if kind == "line" else 1
        texts = [display(label) for label in labels[::step]]
        slanted = kind != "bar" and len(texts) * (max(map(len, texts)) + 2) > 90
        slant: dict[str, Any] = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"} if slanted else {}
        across.set_ticks(places[::step], texts, **slant)

    drawn: list[Any] = []
    thickness = 0.8 / len(series)
    for index, numbers in enumerate(series.values()):
        if kind == "scatter":
            drawn += axes.plot(places, numbers, "o", markersize=4)
        elif kind == "line":
            order = sorted(range(len(rows)), key=places.__getitem__)
            points = [places[at] for at in order], [numbers[at] for at in order]
            drawn += axes.plot(*points, marker="o" if len(rows) <= 60 else "", markersize=4)
        else:
            shifted = [place - 0.4 + (index + 0.5) * thickness for place in places]
            drawn.append((axes.barh if kind == "bar" else axes.bar)(shifted, numbers, thickness))

    across.set_inverted(kind == "bar")
    across.set_label_text(x)
    along.grid(visible=True)
    along.set_major_formatter("{x:,.12g}")
    if len(series) > 1:
        axes.legend(drawn, list(series), loc="upper left", bbox_to_anchor=(1, 1))
    else:
        along.set_label_text(next(iter(series)))

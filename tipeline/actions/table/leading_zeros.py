"""Keys such as 742 and 000742, of which one may have lost its zeros in Excel."""

from collections.abc import Callable, Hashable, Sequence
from typing import Annotated, Literal, TypeAlias

from tipeline.sdk import Choice, Context, Field, Question, Row, Value
from tipeline.sdk.likeness import strictness, without_zeros
from tipeline.sdk.shared_help import with_help
from tipeline.tables.common.names import columns_named, match_keys

Key: TypeAlias = tuple[Hashable, ...]
LeadingZeros: TypeAlias = Annotated[Literal["ask", "ignore", "count"], Field(advanced=True)]

zeros_help = with_help(
    leading_zeros="Whether 742 is 000742 (ignore) or not (count). With ask, the run asks where it matters."
)


def with_zeros_settled(run: Context, rows: list[Row], wanted: list[Key], offered: list[Key], *, ask: bool) -> list[Key]:
    """A key without a match takes the spelling of one in the other table that differs only in leading zeros."""
    if not (missing := set(wanted).difference(offered)):
        return wanted
    spellings: dict[Key, set[Key]] = {}
    for key in set(offered):
        spellings.setdefault(_without_zeros(key), set()).add(key)
    twins = {key: next(iter(found)) for key in missing if len(found := spellings.get(_without_zeros(key), ())) == 1}
    if twins and ask and not _are_same(run, rows, wanted, twins, "the other table"):
        return wanted
    return [twins.get(key, key) for key in wanted]


def with_zeros_restored(
    run: Context, rows: list[Row], columns: Sequence[str], leading_zeros: str, match_case: bool = False
) -> list[Row]:
    """Rows whose keys differ only in leading zeros all get the longest spelling, so that they make one group."""
    names = columns_named(columns, rows)
    padded = [name for name in names if any(is_padded(row.get(name)) for row in rows)]
    if leading_zeros == "count" or not padded:
        return rows
    keys = match_keys(rows, names, match_case)
    models = dict(zip(keys, rows, strict=True))
    longest = {_without_zeros(key): key for key in sorted(models, key=lambda key: len(str(key)))}
    twins = {key: other for key in models if (other := longest[_without_zeros(key)]) != key}
    if not twins or (leading_zeros == "ask" and not _are_same(run, rows, keys, twins, "another row")):
        return rows
    restored = {key: {name: models[other].get(name) for name in padded} for key, other in twins.items()}
    return [row | restored[key] if key in restored else row for row, key in zip(rows, keys, strict=True)]


def passing(
    run: Context, items: list[Value], test: Callable[[], list[bool]], leading_zeros: str, match_case: bool | None = None
) -> list[bool]:
    """What `test` says of each item. 101 is 0101, unless the items have both: then the run asks."""
    with strictness(case=match_case, zeros=leading_zeros == "count") as strict:
        passed = test()
    if leading_zeros != "ask" or not (rivals := strict.rivals()):
        return passed
    exact = passing(run, items, test, "count", match_case)
    unsure = [item for item, one, other in zip(items, passed, exact, strict=True) if one != other]
    rows = [item if isinstance(item, dict) else {"Item": item} for item in unsure[:10]]
    return passed if not rows or _ask(run, f"There is both {rivals[0]} and {rivals[-1]}.", rows) else exact


def is_padded(cell: object) -> bool:
    return type(cell) is str and cell[:1] == "0" and cell.isdecimal()


def _are_same(run: Context, rows: list[Row], keys: list[Key], twins: dict[Key, Key], where: str) -> bool:
    places = [at for at, key in enumerate(keys) if key in twins]
    own, other = (" and ".join(map(str, key)) for key in (keys[places[0]], twins[keys[places[0]]]))
    message = f"Row {places[0] + 1} has the key {own}, and {where} has {other}."
    return _ask(run, message, [rows[at] for at in places[:10]])


def _ask(run: Context, message: str, rows: list[Row]) -> bool:
    labels = {"ignore": "Yes: leading zeros do not count", "count": "No: they differ"}
    choices = [Choice(key, label, {"leadingZeros": key}) for key, label in labels.items()]
    return run.ask(Question("leading zeros", f"{message} Are those the same?", choices, rows)) == "ignore"


def _without_zeros(key: Key) -> Key:
    return tuple(without_zeros(part) if isinstance(part, str) else part for part in key)

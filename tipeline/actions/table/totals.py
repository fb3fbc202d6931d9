"""Rows that belong together."""

from tipeline.sdk import Column, Effect, Row, Table, Value, action, no_such_column


@action(Effect.PURE, title="Group rows", sentence="Group {rows} by {by}", result="groups", everyday=True)
def group(rows: Table, by: list[Column]) -> list[Row]:
    """Gives one object for each group, in order of appearance, with the `by` columns and its `rows`.

    Args:
        rows: The table.
        by: The columns whose values the rows of a group share.
    """
    for name in by:
        if rows and name not in rows[0]:
            raise no_such_column(name, rows[0])
    groups: dict[tuple[Value, ...], list[Row]] = {}
    for row in rows:
        groups.setdefault(tuple(map(row.get, by)), []).append(row)
    return [dict(zip(by, key, strict=True)) | {"rows": members} for key, members in groups.items()]

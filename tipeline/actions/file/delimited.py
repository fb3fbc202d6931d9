"""CSV files, as plain text in and out. “Read a table” and “Write a table” know more about what is in them."""

from dataclasses import dataclass
from typing import Annotated

from tipeline.actions.file.content import Source, Target
from tipeline.sdk import Context, DataError, Effect, Field, Value, action, to_boolean, to_list, to_table, to_text


@dataclass(frozen=True)
class CsvOptions:
    columns: Value = False
    delimiter: str = ""
    trim: bool = False
    skip_empty_lines: Annotated[bool, Field(name="skip_empty_lines")] = False


@action(Effect.READS, name="readCSV", title="Read a CSV file as text", sentence="Read the fields of {src}",
        result="rows", keywords="delimited tsv raw")  # fmt: skip
def read_csv(run: Context, src: Source, options: CsvOptions | None = None) -> list[Value]:
    """Gives every line of a CSV file, with all fields as text. For numbers and dates, use “Read a table”.

    Args:
        src: The file to read.
        options: With `columns` true, or a list of names, each row is an object and otherwise a list. `delimiter` is
            recognised when empty. `trim` removes outer spaces, and `skip_empty_lines` empty lines.
    """
    from tipeline.tables.common.gc_pause import without_collector
    from tipeline.tables.formats.delimited import parse_delimited
    from tipeline.tables.formats.loader import check_text_size
    from tipeline.tables.layout.headings import column_names

    options = options or CsvOptions()
    check_text_size(run, src, options.delimiter)
    with without_collector():
        grid = parse_delimited(src.name, run.files.read_text(src), options.delimiter, trim=options.trim)
    named = isinstance(options.columns, list) or (options.columns is not None and to_boolean(options.columns))
    lines = {
        at: [field.strip() for field in fields] if options.trim else fields or [""]
        for at, fields in enumerate(grid.rows)
        if len(fields) > 1 or "".join(fields).strip() or not (named or options.skip_empty_lines)
    }
    if not named or not lines:
        return list(lines.values())
    headings = options.columns if isinstance(options.columns, list) else lines.pop(min(lines))
    names = column_names(list(map(to_text, headings)))
    for at, fields in lines.items():
        if len(fields) != len(names):
            raise DataError(
                f"Line {grid.number(at)} of {src.name} has {len(fields)} fields, but there are {len(names)} columns.",
                fix="Correct that line. For a file with a title or notes, use “Read a table”.",
            )
    return [dict(zip(names, fields, strict=True)) for fields in lines.values()]


@action(Effect.FILES, name="writeCSV", title="Write a CSV file", sentence="Write {rows} to {src} as CSV",
        keywords="delimited export save")  # fmt: skip
def write_csv(run: Context, src: Target, rows: Annotated[list[Value], Field(editor="table", convert=to_list)]) -> bool:
    """Writes rows as UTF-8 with commas, under a line of headings.

    Args:
        src: The file to write.
        rows: A table, or a list of lists whose first one is the headings.
    """
    from tipeline.tables.common.nested_values import flattened
    from tipeline.tables.writing.csv_format import Dialect, delimited_text, encoded

    dialect = Dialect(line_end="\n")
    if all(isinstance(row, list) for row in rows):
        text = "".join(map(dialect.line, rows))
    else:
        text = delimited_text(dialect, *flattened(to_table(rows)))
    run.files.write_bytes(src, encoded(src.name, text, "utf-8"))
    return True

"""Splits CSV and its relatives into fields."""

import csv
import io
import re
from collections import Counter
from itertools import islice

from tipeline.sdk import DataError, number_parser
from tipeline.tables.common import limits
from tipeline.tables.common.grid import Grid

ONE_COLUMN = "\x1f"
"""Stands in as the delimiter of a file that has none."""

_DELIMITERS = "\t;|,"  # In a tie the comma loses, since it is also part of numbers and sentences.
_NAMED = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";", "pipe": "|", "space": " ", "none": ONE_COLUMN}
_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?[;,\t]*(?=[\r\n])', re.IGNORECASE)
_QUOTED = re.compile(r'"[^"]*"?')
_DECIMAL_COMMAS_ONLY = re.compile(r"(?=(?:[^;\t|]*+[;\t|]){2})[^,]*+(?:(?<=\d),(?=\d)[^,]*+)*+")
_SAMPLE_CHARACTERS = 200_000

csv.field_size_limit(limits.MAX_FILE_BYTES)


def parse_delimited(name: str, text: str, delimiter: str = "", *, trim: bool = True) -> Grid:
    """`trim` drops spaces before a field, so that a quoted one may follow ", "."""
    text = text.removesuffix("\x1a")  # How DOS programs end a file.
    if declared := _SEPARATOR_LINE.match(text):
        text = text[declared.end() :]
    delimiter = named_delimiter(delimiter) or (declared[1] if declared else _find_delimiter(text[:_SAMPLE_CHARACTERS]))
    _check_counts(name, max(text.count("\n"), text.count("\r")) + 1, text.count(delimiter))
    _check_long_lines(name, text, delimiter)
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=trim, strict=True)
    try:
        rows = list(reader)
    except csv.Error:
        rows = None
    if rows is not None and reader.line_num == len(rows):
        grid = Grid(name, rows, "line", delimiter=delimiter)
    else:  # The slower way knows the line, and forgives what can be forgiven.
        grid = _parse_by_line(name, split_lines(text), delimiter, trim)
    limits.check_cells(name, len(grid.rows), max(map(len, grid.rows), default=0))
    return grid


def check_size(name: str, content: bytes, delimiter: str = "") -> None:
    """For a file that is not decoded yet."""
    delimiter = named_delimiter(delimiter) or _find_delimiter(content[:_SAMPLE_CHARACTERS].decode("latin-1"))
    _check_counts(name, max(content.count(b"\n"), content.count(b"\r")) + 1, content.count(delimiter.encode()))


def named_delimiter(given: str) -> str:
    delimiter = _NAMED.get(given.lower(), given)
    if len(delimiter) > 1 or delimiter in ('"', "\r", "\n"):
        raise DataError(f"“{given}” cannot be a delimiter.", fix="Give one character, such as ; or the word tab.")
    return delimiter


def split_lines(text: str) -> list[str]:
    """With their line ends. Unlike `str.splitlines`, this does not split at form feeds and the like."""
    return io.StringIO(text, newline="").readlines()


def raw_fields(record: str, delimiter: str) -> list[str]:
    """The fields as they are written, with their quotes and spaces."""
    gap = re.escape(delimiter)
    return re.findall(rf'( *"(?:[^"]++|"")*+" *|[^{gap}]*+){gap}', record + delimiter)


def _check_counts(name: str, lines: int, delimiters: int) -> None:
    if lines + delimiters > limits.MAX_CELLS:
        limits.check_cells(name, lines, -(-delimiters // lines) + 1)


def _check_long_lines(name: str, text: str, delimiter: str) -> None:
    """Refuses too many columns before they are split. Only a line as long as that limit can have them."""
    step, end, quotes = limits.MAX_COLUMNS // 2, 0, 0
    line_break = "\n" if "\n" in text else "\r"
    for at in range(0, len(text), step):
        if at >= end and text.find(line_break, at, at + step) < 0:
            start = text.rfind(line_break, 0, at) + 1
            quotes += text.count('"', end, start)
            end = text.find(line_break, at) + 1 or len(text)
            if quotes % 2 == 0:  # Otherwise the line is inside a value.
                unquoted = _QUOTED.sub("", text[start:end])
                marks = _DELIMITERS if delimiter == ONE_COLUMN else delimiter
                limits.check_cells(name, 1, max(map(unquoted.count, marks)) + 1)
            quotes += text.count('"', start, end)


def _parse_by_line(name: str, lines: list[str], delimiter: str, trim: bool) -> Grid:
    rows, numbers, start = [], [], 0
    while start < len(lines):
        rest = map(lines.__getitem__, range(start, len(lines)))
        reader = csv.reader(rest, delimiter=delimiter, skipinitialspace=trim, strict=True)
        done = start
        try:
            for row in reader:
                rows.append(row)
                numbers.append(done + 1)
                done = start + reader.line_num
        except csv.Error:
            rows.append(_loosely_quoted(name, lines[done], done + 1, delimiter))
            numbers.append(done + 1)
            done += 1
        start = done
    return Grid(name, rows, "line", numbers, delimiter)


def _loosely_quoted(name: str, line: str, number: int, delimiter: str) -> list[str]:
    """A line with spaces after a closing quote, or with a field such as `"Big" Joe`."""
    fields = [field.strip() for field in raw_fields(line.rstrip("\r\n"), delimiter)]
    if any(field.startswith('"') and field.count('"') % 2 for field in fields):
        raise DataError(
            f"Line {number} of {name} has a quotation mark that is not closed.",
            cause="It would swallow the lines after it. The file may have been cut short.",
            fix='Close the quotation, or write a quotation mark inside a value twice: "5"" disk".',
        )
    return [field[1:-1].replace('""', '"') if field[:1] == field[-1:] == '"' else field for field in fields]


def _find_delimiter(sample: str) -> str:
    delimiter = max(_DELIMITERS, key=lambda candidate: _regularity(sample, candidate))
    return delimiter if _regularity(sample, delimiter) else ONE_COLUMN


def _regularity(sample: str, delimiter: str) -> int:
    """How many of the first records it splits into the same number of fields. 0 if it is no delimiter."""
    records = csv.reader(io.StringIO(sample, newline=""), delimiter=delimiter, skipinitialspace=True)
    rows = [row for row in islice(records, 200) if "".join(row).strip()]
    split = [row for row in rows if len(row) > 1]
    if delimiter == ",":  # Decimal commas, in lines that have another delimiter.
        split = [row for row in split if not _DECIMAL_COMMAS_ONLY.fullmatch(",".join(row))]
    if not split:
        return 0
    if len(rows[0]) == 1:  # A title, or the heading of the only column.
        priced = [row for row in split if len(row) == len(split[0]) > 2 and number_parser.looks_like_number(row[-1])]
        is_headed = len(priced) > 1 and not any(map(str.isdigit, "".join(split[0])))  # With many titles between.
        if len(split) * 2 <= len(rows) - rows.index(split[0]) and not is_headed:
            return 0
        if delimiter == "," and all(number_parser.looks_like_number(",".join(row)) for row in split):
            return 0
        if delimiter == "," and rows[1] is split[0] and _is_list_of_names(sample):
            return 0
    return max(Counter(map(len, split)).values())


def _is_list_of_names(sample: str) -> bool:
    """Such as "Smith, Ann" under a heading."""
    return all(re.fullmatch(r"[^\d,]+(, [^\d,]+)?", line) for line in sample.strip().splitlines()[:200])

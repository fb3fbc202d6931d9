"""Files."""

from tipeline.actions.file.content import append, convert_base64_to_file, convert_file_to_base64, read, write
from tipeline.actions.file.delimited import read_csv, write_csv
from tipeline.actions.file.locating import file_exists, find, get_file_path_part, wait_for
from tipeline.actions.file.organizing import copy, move, remove, rename

__all__ = [
    "append",
    "convert_base64_to_file",
    "convert_file_to_base64",
    "copy",
    "file_exists",
    "find",
    "get_file_path_part",
    "move",
    "read",
    "read_csv",
    "remove",
    "rename",
    "wait_for",
    "write",
    "write_csv",
]

"""The parameters and words that PDF steps share."""

from collections.abc import Sequence
from typing import Annotated, TypeAlias

from tipeline.actions._help import with_help
from tipeline.sdk import Field, InputFile, OutputFile, Secret

Source: TypeAlias = Annotated[InputFile, Field(label="PDF")]
Target: TypeAlias = Annotated[OutputFile, Field(label="Save as")]
Password: TypeAlias = Annotated[Secret, Field(advanced=True)]

source_help = with_help(path="The PDF file.", password="For a PDF that asks for one.")


def pages_named(numbers: Sequence[int]) -> str:
    listed = ", ".join(map(str, numbers[:20])) + (f" and {len(numbers) - 20:,} more" if len(numbers) > 20 else "")
    return f"page{'s' * (len(numbers) > 1)} {listed}"

"""The parameters and words that PDF steps share."""

from typing import Annotated, TypeAlias

from tipeline.connectors.imaging.tesseract import CONFIDENCE_HELP, SCAN_LANGUAGE_HELP
from tipeline.sdk import Field, InputFile, OutputFile, Secret
from tipeline.sdk.shared_help import with_help

Source: TypeAlias = Annotated[InputFile, Field(label="PDF")]
Target: TypeAlias = Annotated[OutputFile, Field(label="Save as")]
Password: TypeAlias = Annotated[Secret, Field(advanced=True)]
Language: TypeAlias = Annotated[str, Field(advanced=True)]

source_help = with_help(path="The PDF file.", password="For a PDF that asks for one.")
scan_help = with_help(language=SCAN_LANGUAGE_HELP, min_confidence=CONFIDENCE_HELP)

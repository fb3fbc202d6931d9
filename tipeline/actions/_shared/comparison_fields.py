"""The parameters of a test, as If, While and the list filters take them."""

from typing import Annotated, TypeAlias

from tipeline.sdk import CompareAs, Field, Value
from tipeline.sdk.shared_help import with_help

Kind: TypeAlias = Annotated[CompareAs, Field(label="Compare as")]
Operator: TypeAlias = Annotated[str, Field(label="Test", editor="operator")]
Other: TypeAlias = Annotated[Value, Field(label="Compared with")]
IgnoreCase: TypeAlias = Annotated[bool | None, Field(label="Ignore upper and lower case", advanced=True)]

comparing_help = with_help(
    operator="How the two sides are compared.",
    ignore_case="Unless given, Paid is PAID and 101 is 0101, as in a condition. With false, they differ.",
)

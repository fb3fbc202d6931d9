"""Templates filled in as for a parameter that quotes its values."""

from typing import Annotated

from hypothesis import strategies as st

from tipeline.sdk import Field
from tipeline.sdk.parameters import read_parameter
from tipeline.workflow.templates import compile_value

_OWN = read_parameter("text", Annotated[str, Field(quoting="own")])

AWKWARD = [
    "Q1 sales.pdf", "year's.pdf", "a --force", 'x"y"z', "dir\\new\\", "a; echo second", "$(echo no) `echo no` $HOME",
    "Salt & Pepper #2", "100%PATH%!^", "<b>ü</b>]]>", "*", "~", "A=b", "a,b", "", " a\n\tb ", "5",
]  # fmt: skip
awkward_texts = st.text(" \t\n'\"\\$`&|;<>(){}[]*?!#%^~=+/:@,-a1ü", max_size=8)


def filled(template, **values):
    return compile_value(template, _OWN).evaluate(values)

from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Literal

import pytest

from tipeline.sdk import Context, DataError, Effect, Field, Handle, InputFile, Secret, StepError, action
from tipeline.sdk.parameters import bind


class Parcel(Handle, kind="parcel"):
    def state(self):
        return None

    @classmethod
    def from_state(cls, state):
        return cls()


@dataclass
class Address:
    post_code: str
    floor: int = 0


@action(lambda given: Effect.READS if given.get("speed") == "slow" else Effect.EXTERNAL, title="Ship", sentence="Ship")
def ship_parcel(
    run: Context,
    from_: Annotated[Secret, Field(label="Sender")],
    labels: list[InputFile] | None = None,
    speed: Literal["slow", "nextDay"] = "slow",
    copies: Annotated[int, Field(minimum=1, maximum=9)] = 1,
    note: str = "none",
    address: Address | None = None,
    weights: dict[str, float] | None = None,
    parcel: Parcel | None = None,
) -> None:
    """Sends a parcel.

    Args:
        from_: Who sends it,
            in two lines.
        speed: How fast.
    """


def bound(**given):
    return bind(ship_parcel.parameters, given, Path("base"))


def test_names_help_and_editors_come_from_the_function():
    assert (ship_parcel.name, ship_parcel.help, ship_parcel.takes_context) == ("shipParcel", "Sends a parcel.", True)
    sender = ship_parcel.parameters["from"]
    assert (sender.label, sender.help, sender.required) == ("Sender", "Who sends it, in two lines.", True)
    editors = [parameter.editor for parameter in ship_parcel.parameters.values()]
    assert editors == ["secret", "list", "choice", "integer", "text", "options", "mapping", "handle"]


def test_a_plugins_loose_annotations_are_taken_as_they_are_meant():
    @dataclass
    class Options:
        tags: list[str] = field(default_factory=list)

    @action(Effect.PURE, title="Loose", sentence="Loose")
    def loose(anything, rows: list, row: dict, count: Annotated[int, "a note"], options: Options):
        pass

    given = {"anything": 1, "rows": "[1]", "row": '{"a": 1}', "count": "2", "options": {}}
    assert list(bind(loose.parameters, given, Path()).values()) == [1, [1], {"a": 1}, 2, Options()]


def test_the_effect_can_depend_on_the_arguments():
    assert ship_parcel.effect_of(bound(speed="slow")) is Effect.READS
    assert ship_parcel.effect_of(bound(speed="nextDay")) is Effect.EXTERNAL


def test_values_are_converted_at_every_level():
    assert bound(**{"from": 7}, speed="NEXTDAY", address='{"postCode": 815, "floor": "2"}', weights={"a": "1.5"}) == {
        "from_": "7",
        "speed": "nextDay",
        "address": Address("815", 2),
        "weights": {"a": 1.5},
    }


def test_paths_start_at_the_folder_or_the_home():
    paths = bound(labels=["a.pdf", "~/b.pdf", "~$c.xlsx"])["labels"]
    assert paths == [Path("base/a.pdf"), Path.home() / "b.pdf", Path("base/~$c.xlsx")]


@pytest.mark.parametrize(
    ("given", "name"), [("a.pdf", "a.pdf"), ('["a.pdf"]', "a.pdf"), ("[2026] a.pdf", "[2026] a.pdf")]
)
def test_one_item_needs_no_brackets(given, name):
    assert bound(labels=given) == {"labels": [Path("base", name)]}


def test_a_blank_field_means_its_default_but_empty_text_is_text():
    assert bound(copies="", speed=None, labels="", note="") == {"note": ""}


@pytest.mark.parametrize(
    ("given", "kind", "message"),
    [
        ({"copies": 0}, DataError, "Copies: “0” is too small: the least is 1."),
        ({"copies": 10}, DataError, "the most is 9"),
        ({"speed": "nextDy"}, DataError, "Did you mean “nextDay”"),
        ({"labels": [" "]}, DataError, "The path is empty"),
        ({"address": {"postcode": 1}}, StepError, "Did you mean “postCode”"),
        ({"address": {"floor": 1}}, StepError, "“postCode” is missing"),
        ({"parcel": "box"}, StepError, "needs an open parcel"),
    ],
)
def test_a_wrong_value_names_its_parameter(given, kind, message):
    with pytest.raises(kind, match=message) as failure:
        bound(**given)
    assert failure.value.parameter == next(iter(given))

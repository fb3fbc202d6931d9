"""Conditions and loops."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, Literal, TypeAlias

from tipeline.actions._shared.comparison_fields import IgnoreCase, Kind, Operator, Other, comparing_help
from tipeline.sdk import (
    Context,
    DataError,
    Effect,
    Field,
    Formula,
    Number,
    StepError,
    Value,
    VariableName,
    action,
    arithmetic,
    comparison,
)
from tipeline.sdk.flow import Branch, Case, Jump, Loop, Steps, Stop, Switch
from tipeline.sdk.shared_help import with_help

MAX_PASSES = 10_000
_MAX_FRACTIONAL_PASSES = 1_000_000

_First: TypeAlias = Annotated[Value, Field(label="Value", may_be_missing=True)]
_Index: TypeAlias = Annotated[VariableName | None, Field(label="Count the passes in", advanced=True)]
_Label: TypeAlias = Annotated[Formula | None, Field(label="Name each item by")]
_Once: TypeAlias = Annotated[bool, Field(label="Skip items that an earlier run has done", advanced=True)]
_Streak: TypeAlias = Annotated[int | None, Field(label="Stop after failures in a row", minimum=1, advanced=True)]

_test_help = with_help(
    first_operand="The value to test.",
    compare_as="Both sides are converted to this first; one that cannot be fails the step.",
    second_operand="What to compare it with.",
)
_steps_help = with_help(actions="The steps inside.")
_loop_help = with_help(
    index_variable="A variable for the number of the pass, from 0.",
    item_label="What to call each item, such as its invoice number. Named items are counted and can be retried.",
    once="Remember the done items, and skip them in later runs.",
    stop_after_failures="Stop the loop when this many passes in a row have failed.",
)

_SENTENCE = "{firstOperand} {operator} {secondOperand}"


@action(Effect.PURE, title="If", sentence=f"If {_SENTENCE}", keywords="condition when test", everyday=True)
@comparing_help
@_test_help
@_steps_help
def if_conditional(
    first_operand: _First,
    compare_as: Kind,
    operator: Operator,
    second_operand: Other = None,
    ignore_case: IgnoreCase = None,
    actions: Steps = None,
) -> Branch:
    """Runs the steps inside when the test holds."""
    return Branch(comparison(compare_as, operator, second_operand, ignore_case)(first_operand))


else_if_conditional = replace(
    if_conditional,
    name="elseIfConditional",
    title="Otherwise, if",
    sentence=f"Otherwise, if {_SENTENCE}",
    everyday=False,
)


@action(Effect.PURE, title="Otherwise", sentence="Otherwise", keywords="else", everyday=True)
@_steps_help
def else_conditional(actions: Steps = None) -> Branch:
    """Runs the steps inside when no branch before it has run."""
    return Branch(taken=True)


@action(Effect.PURE, title="Choose by value", sentence="Choose by {expression}", keywords="switch case select")
def switch_conditional(expression: Annotated[str, Field(label="Value")]) -> Switch:
    """Picks the first of the cases after it that matches a value.

    Args:
        expression: The text that the cases are compared with.
    """
    return Switch(expression)


@action(Effect.PURE, title="In case of", sentence="In case of {match}", keywords="switch case")
@_steps_help
def case_conditional(match: Annotated[str, Field(label="Value")], actions: Steps = None) -> Case:
    """Runs the steps inside when the chosen value is this one.

    Args:
        match: The text to match. Letter case and leading zeros do not count.
    """
    return Case(match)


default_conditional = replace(
    else_conditional, name="defaultConditional", title="In any other case", sentence="In any other case", everyday=False
)


@action(
    Effect.PURE, title="For each item", sentence="Each {currentItem} in {iterable}", keywords="loop rows", everyday=True
)
@_loop_help
@_steps_help
def for_each_loop(
    iterable: Annotated[list[Value], Field(label="List or table")],
    current_item: Annotated[VariableName, Field(label="Call each item")],
    index_variable: _Index = None,
    item_label: _Label = None,
    once: _Once = False,
    once_key: Annotated[Formula | None, Field(label="Recognise done items by", advanced=True)] = None,
    if_changed: Annotated[
        Literal["ask", "skip", "do"], Field(label="If a done item has other values", advanced=True)
    ] = "ask",
    if_unmarked: Annotated[Literal["ask", "do"], Field(label="If a done row has lost its mark", advanced=True)] = "ask",
    stop_after_failures: _Streak = None,
    actions: Steps = None,
) -> Loop:
    """Runs the steps inside once for each item of a list, or each row of a table.

    Args:
        iterable: What to go through.
        current_item: The variable that holds the item during its pass.
        once_key: A value that only one item has, such as a file's checksum. If empty, the name and the item's values.
        if_changed: Skip it as the same item, do it as a new one, or ask.
        if_unmarked: Ask, or do it again, as for a Status column that is emptied each month.
    """
    loop = Loop(iterable, current_item, index_variable, item_label, once, stop_after_failures)
    loop.once_key, loop.if_changed, loop.if_unmarked = once_key, if_changed, if_unmarked
    return loop


@action(
    Effect.PURE, title="Repeat", sentence="Count from {indexValue} up to {indexEndValue}", keywords="loop for times"
)
@_loop_help
@_steps_help
def simple_loop(
    index_value: Annotated[Number, Field(label="From")],
    index_end_value: Annotated[Number, Field(label="Up to, but not including")],
    increment_by: Annotated[Number, Field(label="In steps of")],
    index_variable: Annotated[VariableName | None, Field(label="Call the number")] = None,
    item_label: _Label = None,
    once: _Once = False,
    stop_after_failures: _Streak = None,
    actions: Steps = None,
) -> Loop:
    """Runs the steps inside once for each number of a range.

    Args:
        index_value: The first number.
        index_end_value: The loop ends before this number.
        increment_by: What is added for each pass; negative to count down.
        index_variable: A variable for the current number.
    """
    numbers = _numbers(index_value, index_end_value, increment_by)
    return Loop(numbers, index_variable, None, item_label, once, stop_after_failures)


def _numbers(start: Number, end: Number, step: Number) -> Sequence[Number]:
    if step == 0:
        raise DataError("A loop in steps of 0 would never end.", fix="Give a step other than 0.")
    count = math.ceil(arithmetic.divide(arithmetic.subtract(end, start), step))
    if start == int(start) and step == int(step):
        return range(int(start), int(start) + count * int(step), int(step))
    if count > _MAX_FRACTIONAL_PASSES:
        raise DataError(f"A loop in fractional steps is limited to {_MAX_FRACTIONAL_PASSES:,} passes.")
    return [arithmetic.add(start, arithmetic.multiply(step, index)) for index in range(count)]


@action(Effect.PURE, title="Repeat while", sentence=f"While {_SENTENCE}", keywords="loop until")
@comparing_help
@_test_help
@_loop_help
@_steps_help
def conditional_loop(
    first_operand: _First,
    compare_as: Kind,
    operator: Operator,
    second_operand: Other = None,
    ignore_case: IgnoreCase = None,
    index_variable: _Index = None,
    max_passes: Annotated[int, Field(label="Most passes", minimum=1, advanced=True)] = MAX_PASSES,
    item_label: _Label = None,
    once: _Once = False,
    stop_after_failures: _Streak = None,
    actions: Steps = None,
) -> Loop:
    """Runs the steps inside again and again, for as long as the test holds.

    Args:
        max_passes: The loop fails when the test still holds after this many passes.
    """
    holds = comparison(compare_as, operator, second_operand, ignore_case)(first_operand)
    return Loop(None, None, index_variable, item_label, once, stop_after_failures, holds, max_passes)


@action(Effect.PURE, title="Leave the loop", sentence="Leave the loop", keywords="break exit")
def break_() -> Jump:
    """Ends the nearest loop."""
    return Jump(leaves_loop=True)


@action(Effect.PURE, title="Go to the next item", sentence="Go to the next item", keywords="continue skip")
def next_() -> Jump:
    """Drops the rest of this pass of the nearest loop."""
    return Jump(leaves_loop=False)


@action(Effect.READS, title="Wait", sentence="Wait {timeout} ms", keywords="sleep pause delay")
def wait(run: Context, timeout: Annotated[Number, Field(label="Milliseconds", minimum=0)] = 1000) -> bool:
    """Waits for a while. A preview does not.

    Args:
        timeout: How long; 1000 is one second.
    """
    run.sleep(timeout / 1000)
    return True


@action(
    Effect.PURE, title="Report a problem", sentence="Fail with {message}", keywords="fail error throw", everyday=True
)
def fail(
    message: str, type: Annotated[Literal["business", "technical"], Field(label="Kind", advanced=True)] = "business"
) -> None:
    """Makes this step fail, with a message of your own.

    Args:
        message: What is wrong.
        type: A business problem lies in the data. Only a technical one is tried again.
    """
    raise (DataError if type == "business" else StepError)(message, cause="The workflow itself reported this problem.")


@action(Effect.PURE, title="Stop here", sentence="Stop the workflow", keywords="end exit finish return")
def stop(message: str = "") -> Stop:
    """Ends the workflow, or just this sub-workflow, as completed.

    Args:
        message: Why, for the record.
    """
    return Stop(message)

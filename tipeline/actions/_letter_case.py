"""The question of the steps that keep some rows or items."""

from tipeline.sdk import Choice, Context, Question, Row


def ignores_case(run: Context, unsure: list[Row], what: str, ignoring: Row) -> bool:
    """`unsure` are those about which letter case decides. `ignoring` is the switch that says so for good."""
    message = f"Letter case decides whether {len(unsure):,} of the {what} match, as with “Paid” and “PAID”."
    choices = [
        Choice("ignore", "Ignore letter case", ignoring),
        Choice("count", "Tell capitals from small letters", {name: not value for name, value in ignoring.items()}),
    ]
    return run.ask(Question("letter case", message, choices, unsure[:10])) == "ignore"

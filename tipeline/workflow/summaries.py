"""A description or an action's help, cut down for a list."""


def summary_of(text: str) -> str:
    """Returns the first paragraph of a text, on one line."""
    return " ".join(text.strip().partition("\n\n")[0].split())

"""A description or an action's help, cut down for a list."""


def summary_of(text: str) -> str:
    """Its first paragraph, on one line."""
    return " ".join(text.strip().partition("\n\n")[0].split())

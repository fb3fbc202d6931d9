"""Web requests."""

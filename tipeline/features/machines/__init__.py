"""Other machines: connections, tokens, remote workers and their reports."""

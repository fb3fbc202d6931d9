"""Runs: starting, supervising, recording, resuming, retrying and undoing them."""

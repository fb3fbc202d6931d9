"""What outlives a run: global variables and remembered items."""

"""What all parts share: the grid, addresses, limits, names, dates, words and the way to ask a question."""

"""Finds a table in a grid: its headings, its titles and the rows that hold data. `body.find_layout` is the way in."""

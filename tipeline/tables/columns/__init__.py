"""Gives the cells of each column their types, signs and units."""

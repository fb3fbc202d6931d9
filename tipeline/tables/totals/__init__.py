"""Tells totals and balances from data. `search.find_totals` is the way in."""

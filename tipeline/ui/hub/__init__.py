"""Browsing hubs, and what is installed from them."""

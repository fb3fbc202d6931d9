"""Catalogs, packages, merging and plugins."""

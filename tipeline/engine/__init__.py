"""Runs one workflow. It knows no database: everything lasting goes through a Host."""

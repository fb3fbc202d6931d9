"""Reporting finished runs to another machine, and taking such reports in."""

"""Alerts: problems that need a person's attention."""

"""Keeping secrets and personal data out of what is recorded or shown."""

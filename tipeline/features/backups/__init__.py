"""Backups, restoring and a lost key."""

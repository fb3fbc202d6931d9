"""The home's settings."""

"""Runs whose process is on a remote worker."""

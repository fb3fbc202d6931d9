"""Controlling a web browser."""

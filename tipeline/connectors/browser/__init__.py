"""Steering a web browser."""

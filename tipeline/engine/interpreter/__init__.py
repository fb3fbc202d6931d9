"""Runs workflows, steps and loops."""

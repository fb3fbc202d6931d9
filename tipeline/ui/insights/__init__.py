"""Insights: what failed and where, how workflows fare over time, and questions in SQL."""

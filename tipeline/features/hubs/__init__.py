"""Sharing workflows, plugins and apps through hubs."""

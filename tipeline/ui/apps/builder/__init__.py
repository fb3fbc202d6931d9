"""The app builder."""

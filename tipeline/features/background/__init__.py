"""The work that a long-lived process does by itself."""

"""Things that need a person."""

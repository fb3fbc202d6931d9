"""Apps: their list, their windows and their builder."""

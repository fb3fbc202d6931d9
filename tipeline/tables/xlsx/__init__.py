"""Edits an .xlsx or .xlsm file in place: only the XML that a change concerns is written again."""

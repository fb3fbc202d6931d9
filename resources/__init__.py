"""Icons, style sheets, schemas and templates, read through importlib.resources."""

"""Apps: the document, its checks and its bindings. Nothing here knows the database or Qt."""

"""The one reader: `reader` for a file, and `folders` for the files of a folder."""

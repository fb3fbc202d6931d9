"""The Home page and the global search, which both read from many features."""

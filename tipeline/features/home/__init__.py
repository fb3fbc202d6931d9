"""What looks across features: the Home page and the search over everything."""

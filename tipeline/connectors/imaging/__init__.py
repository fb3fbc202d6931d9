"""Pictures, scanned pages and the text in them."""

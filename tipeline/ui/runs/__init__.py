"""Starting runs, listing them, and the page of one run."""

"""What is special to each kind of table file. Nothing here knows about headings, totals or types."""

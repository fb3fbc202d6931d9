"""What changing a table needs in any format: the kinds of its columns, and the typed figures that follow its rows."""

"""The one writer, for CSV files and workbooks. `writer` is the way in."""

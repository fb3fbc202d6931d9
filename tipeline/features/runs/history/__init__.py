"""What a run leaves behind: its rows, logs, journal and changes to files."""

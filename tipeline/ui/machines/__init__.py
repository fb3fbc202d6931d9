"""Other machines: switching to one, the connections, and those that report here."""

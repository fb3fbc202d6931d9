"""Other machines: switching to another machine, the connections, and the machines that report here."""

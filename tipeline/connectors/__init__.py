"""Access to outside systems: mail, the web, browsers, databases, servers and other programs."""

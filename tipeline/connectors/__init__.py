"""The ways to the outside: mail, the web, browsers, databases, servers and other programs."""

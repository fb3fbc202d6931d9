"""Core over the network: the server, and a client with the same interface."""

"""The services over the network: the server, a client with the same interface, and the remote workers."""

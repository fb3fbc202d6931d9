"""The window. It shows what the services give and holds no logic of its own."""

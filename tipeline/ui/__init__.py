"""The window. It shows what Core's operations give and holds no logic of its own."""

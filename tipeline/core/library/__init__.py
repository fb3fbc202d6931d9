"""What the operations on workflows are made of."""

"""What the application can do, one folder for each feature."""

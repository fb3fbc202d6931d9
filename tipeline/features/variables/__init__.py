"""Global variables and mail accounts."""

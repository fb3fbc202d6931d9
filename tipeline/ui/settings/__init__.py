"""Settings, backups and the cache."""

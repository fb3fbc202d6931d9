"""The home folder and its database: models, opening and migrating, and the secret vault."""

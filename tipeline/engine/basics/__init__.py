"""The values that all parts of the engine work with: frames, scopes, signals and remembered items."""

"""The workflow document: reading it, checking it, and compiling it once for the engine."""

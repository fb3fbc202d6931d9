"""The run's process, which connects the engine, the actions and the run's storage."""

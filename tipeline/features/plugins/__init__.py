"""Actions that users add. Only a run's process, or the process that reads their declarations, imports their code."""

"""Actions that users add. Only a worker, or the process that reads their declarations, imports their code."""

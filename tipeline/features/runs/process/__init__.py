"""The process that a run lives in. It joins the engine, the actions and the run's storage."""

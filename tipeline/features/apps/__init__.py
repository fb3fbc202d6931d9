"""Apps: forms and dashboards that are built on workflows."""

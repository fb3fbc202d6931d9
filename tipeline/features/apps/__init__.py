"""Apps: a form and a dashboard on workflows."""

"""The library of workflows: projects, templates and the Trash."""

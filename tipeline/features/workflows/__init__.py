"""The library of workflows: versions, projects, templates and the catalog of actions."""

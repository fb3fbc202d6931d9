"""The page on which a workflow is built. `model` holds what needs no Qt."""

"""A workflow while it is edited. A document is never changed: an edit makes a new one that shares the rest."""

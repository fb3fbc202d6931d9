"""A workflow while it is edited. An edit never changes a document, but makes a copy that shares unchanged parts."""

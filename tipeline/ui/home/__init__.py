"""Home: what needs the user, what is coming and how runs went."""

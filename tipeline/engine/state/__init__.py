"""What a run knows while it is going: the state that is shared, and the state of a lane."""

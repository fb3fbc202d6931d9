"""What the actions of several groups share."""

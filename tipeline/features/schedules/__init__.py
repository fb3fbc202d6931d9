"""When workflows run on their own: timing rules, triggers, slots, and starting with the computer."""

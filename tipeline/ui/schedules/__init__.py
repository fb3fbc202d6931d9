"""The Schedules page and its dialogs."""

"""The Schedules page, its dialogs, and the tray icon that keeps schedules going when the window is closed."""

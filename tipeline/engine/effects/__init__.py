"""What steps read, change and send: the checks before an effect, its replay, and its rollback."""

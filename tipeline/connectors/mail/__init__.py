"""Mail over SMTP and IMAP, for the steps, the trigger, the account dialog and the notices alike."""

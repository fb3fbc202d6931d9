"""What a run leaves: records, logs, redaction, diagnosis, report, queries and retention."""

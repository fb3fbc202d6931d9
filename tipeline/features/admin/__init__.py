"""Looking after a computer: its policy, the system service and the doctor."""

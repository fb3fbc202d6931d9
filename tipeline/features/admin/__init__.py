"""Administration of a computer: its policy, the system service and the doctor's checks."""

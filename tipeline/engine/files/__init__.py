"""`run.files`: every change is planned, recorded, then made, so that it can be previewed and taken back."""

"""The assistant, which turns a request in plain words into an answer, or a proposal for the user to confirm."""

"""Language models, and turning a request in plain words into a proposal or an answer. Nothing here acts on one."""
